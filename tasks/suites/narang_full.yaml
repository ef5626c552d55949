name: narang_full
summary: The 52 rows of Narang et al. (2021) at the paper's size, to describe or to run on a cluster.
cost: Far beyond one machine. `ablate describe` gives the FLOPs and memory of each step.

baseline: vanilla
variants:
  - gelu
  - swish
  - elu
  - glu
  - geglu
  - reglu
  - selu
  - swiglu
  - liglu
  - sigmoid
  - softplus
  - rmsnorm
  - rezero
  - rezero_layernorm
  - rezero_rmsnorm
  - fixup
  - deeper_2x
  - deeper_1_5x
  - shallower_1_5x
  - shallower_2x
  - block_sharing
  - block_sharing_factorized
  - block_sharing_factorized_shared
  - encoder_block_sharing
  - decoder_block_sharing
  - factorized_embedding
  - factorized_shared_embedding
  - tied_inputs
  - tied_decoder
  - untied_embeddings
  - adaptive_input
  - adaptive_softmax
  - adaptive_softmax_no_projection
  - mixture_of_softmaxes
  - transparent_attention
  - dynamic_conv
  - lightweight_conv
  - evolved
  - synthesizer_dense
  - synthesizer_dense_plus
  - synthesizer_dense_plus_alpha
  - synthesizer_factorized
  - synthesizer_random
  - synthesizer_random_plus
  - synthesizer_random_plus_alpha
  - universal
  - moe
  - switch
  - funnel
  - weighted
  - product_key_memory

# The paper's settings, where our defaults scale with the model or follow the original work.
variant_options: {}

seeds: 5
model: {architecture: encoder_decoder, layers: 12, width: 768, heads: 12, ffn_width: 3072}

# The length of the paper's early-loss runs. Its rate is 1/sqrt(max(step, 10^4)); ours rises to that
# over the first 10^4 steps.
training:
  steps: 65_536
  batch: 128
  shards: 8
  optimizer: adafactor
  learning_rate: 1e-2
  schedule: inverse_sqrt
  warmup: 10_000/65_536
  weight_decay: 0
  clip: 0

# The paper's vocabulary and length, so that `describe` reads no data. Span corruption of such an
# input gives a target of about 114 tokens.
describe: {vocabulary: 32128, length: 512, target_length: 114}

# The paper pre-trains on C4. Name your copy with `--set tasks.pretraining.data.path=FOLDER`.
tasks:
  - name: pretraining
    kind: span_corruption
    data: {path: c4}
    tokenizer: sentencepiece
    length: 512
