# The parts of recent open models, at the suite's size and with our initialisation. `model.from`
# takes one model's exact proportions. Training is the suite's: OLMo 2 does not decay its embedding,
# and Qwen3-Next decays its gains toward 1.

qwen3:
  summary: Llama with grouped heads, and a norm on each head's queries and keys.
  paper: Qwen Team 2025, arXiv 2505.09388
  preset: true
  model:
    embedding: {kind: table, tie_output: false}
    position: {kind: rope, base: 1e6}
    norm: rmsnorm
    mixer: {kind: attention, kv_heads: 1/2, qk_norm: true}
    feed_forward: {kind: gated, bias: false}
    activation: swish
    output: {kind: softmax, z_loss: 0}

# With fewer than four layers, the last has attention. Nothing balances the experts' loads, where
# the paper has a loss for that.
qwen3_next:
  summary: Gated DeltaNet, gated attention in every fourth layer, and experts beside a shared one.
  paper: Qwen Team 2025, Qwen3-Next
  preset: true
  model:
    embedding: {kind: table, tie_output: false}
    position: {kind: rope, base: 1e7, share: 1/4}
    norm: rmsnorm
    mixer: {kind: deltanet, decay: head, gate: swish, epsilon: 1e-6}
    by_layer: [{layers: every 4, mixer: {kind: attention, kv_heads: 1/2, qk_norm: true}}]
    hooks: {gate: output_gate}
    feed_forward: {kind: shared_experts, scores: softmax, weigh_shared: true, bias_step: 0}
    activation: swish
    output: {kind: softmax, z_loss: 0}

# With fewer than six layers, the last sees all.
gemma3:
  summary: Norms on both sides of each sublayer, windows in five layers of six, and GeGLU.
  paper: Gemma Team 2025, arXiv 2503.19786
  preset: true
  model:
    embedding: table
    position: {kind: rope, base: 1e6, local_base: 1e4}
    norm: rmsnorm
    residual: sandwich
    mixer: {kind: attention, kv_heads: 1/2, qk_norm: true, window: 1/4}
    by_layer: [{layers: every 6, mixer: {window: 0}}]
    feed_forward: {kind: gated, bias: false}
    activation: gelu
    output: {kind: softmax, z_loss: 0}

olmo2:
  summary: Llama with each norm after its sublayer, norms across queries and keys, and a z-loss.
  paper: OLMo Team 2024, arXiv 2501.00656
  preset: true
  model:
    embedding: {kind: table, tie_output: false}
    position: {kind: rope, base: 5e5}
    norm: rmsnorm
    residual: output_norm
    hooks: {norm: {kind: head_norm, across_heads: true}}
    feed_forward: {kind: gated, bias: false}
    activation: swish
    output: {kind: softmax, z_loss: 1e-5}
