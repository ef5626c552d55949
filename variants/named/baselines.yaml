vanilla:
  summary: The baseline. Pre-norm LayerNorm, a shared relative bias, ReLU and tied embeddings.
  paper: Narang et al. 2021, arXiv 2102.11972
  preset: true
  default: true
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
    init: gpt2
