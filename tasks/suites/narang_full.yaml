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
variant_options:
  block_sharing: &untied_output {model: {embedding: {tie_output: false}}}
  encoder_block_sharing: *untied_output
  decoder_block_sharing: *untied_output
  adaptive_input: &clusters {model: {embedding: {cutoffs: [2500, 8500], shares: [1, 1/3, 1/12]}}}
  adaptive_softmax: *clusters
  adaptive_softmax_no_projection: {model: {embedding: {cutoffs: [2500, 8500]}}}
  mixture_of_softmaxes: {model: {output: {softmaxes: 15, gain: 27.7}}}
  universal:
    model:
      stack: {steps: 28, halting: false}
      residual: recurrent_gate
      embedding: {tie_output: false}
  moe: {model: {by_layer: [{layers: every 4, feed_forward: {experts: 32}}]}}
  switch: {model: {by_layer: [{layers: every 4, feed_forward: {experts: 32, capacity_factor: 1.2}}]}}
  product_key_memory:
    model:
      by_layer: [{side: decoder, feed_forward: {keys: 512, key_width: 64, chosen: 32}}]
  lightweight_conv: {model: {mixer: {channels: 768, groups: 768, extra_projection: true}}}
  dynamic_conv: {model: {ffn_width: 512, mixer: {channels: 768, groups: 768, extra_projection: true}}}
  synthesizer_dense: {model: {mixer: {heads: 8, head_width: 128}}}
  synthesizer_dense_plus: {model: {mixer: {heads: 8, head_width: 128}}}
  synthesizer_dense_plus_alpha: {model: {mixer: {heads: 8, head_width: 128}}}
  synthesizer_factorized: {model: {mixer: {heads: 8, head_width: 128}}}
  synthesizer_random: {model: {mixer: {heads: 8, head_width: 128}}}
  synthesizer_random_plus: {model: {mixer: {heads: 8, head_width: 128}}}
  synthesizer_random_plus_alpha: {model: {mixer: {heads: 8, head_width: 128}}}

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
    vocabulary: 32128
    length: 512
