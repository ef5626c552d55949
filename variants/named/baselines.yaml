vanilla:
  summary: The baseline. Pre-norm LayerNorm, a shared relative bias, ReLU and tied embeddings.
  paper: Narang et al. 2021, arXiv 2102.11972
  preset: true
  default: true
  caveats:
    position: >-
      the baseline multiplies its bias table by √width, which speeds its learning; to compare with
      the usual form, add the variant unscaled_bias
  model:
    embedding: table
    position: relative_bias
    norm: layernorm
    residual: pre_norm
    mixer: attention
    cross_attention: attention
    feed_forward: dense
    activation: relu
    block: sequential
    stack: plain
    output: softmax
    init: fan_in

nanogpt:
  summary: GPT-2 without biases. Learned positions, exact GELU and small initial weights.
  paper: Karpathy 2022, nanoGPT
  preset: true
  model:
    embedding: {kind: table, scaled: false}
    position: {kind: learned, scaled: false}
    norm: {kind: layernorm, bias: false, epsilon: 1e-5}
    feed_forward: {kind: dense, bias: false}
    activation: exact_gelu
    output: {kind: softmax, z_loss: 0}
    init: {kind: gpt2, narrowest: 128} # the width of its own smallest recipe

t5:
  summary: The first T5. RMSNorm and no biases; its scalings are in the form that suits Adam.
  paper: Raffel et al. 2020, arXiv 1910.10683
  preset: true
  model:
    embedding: table
    position: relative_bias
    norm: rmsnorm
    feed_forward: {kind: dense, bias: false}
    activation: relu

gpt2:
  summary: Learned positions, GELU, biases everywhere and small initial weights.
  paper: Radford et al. 2019, Language Models are Unsupervised Multitask Learners
  preset: true
  model:
    embedding: {kind: table, scaled: false}
    position: {kind: learned, scaled: false}
    norm: {kind: layernorm, epsilon: 1e-5}
    mixer: {kind: attention, bias: true}
    cross_attention: {kind: attention, bias: true}
    feed_forward: dense
    activation: gelu
    output: {kind: softmax, z_loss: 0}
    init: {kind: gpt2, narrowest: 768} # the width of the smallest GPT-2

llama:
  summary: RoPE, RMSNorm, SwiGLU, no biases and an untied output.
  paper: Touvron et al. 2023, arXiv 2302.13971
  preset: true
  model:
    embedding: {kind: table, tie_output: false}
    position: rope
    norm: rmsnorm
    feed_forward: {kind: gated, bias: false}
    activation: swish
    output: {kind: softmax, z_loss: 0}
