# modded-nanogpt gives its tables and scalars rates and decays of their own. Here all have one rate.

embedding_skip:
  summary: The normalised embedding joins the stream before each block.
  paper: modded-nanogpt 2024, record 9
  model: {hooks: {embedding_skip: embedding_skip}}

unet_skips:
  summary: Each layer of the second half also reads the output of its mirror image.
  paper: modded-nanogpt 2024, record 11
  model: {hooks: {unet_skips: unet_skips}}

smear:
  summary: Each embedding takes in a gated part of the one before.
  paper: modded-nanogpt 2025, record 34
  model: {hooks: {smear: smear}}

bigram_hash:
  summary: A vector for each hashed pair of tokens joins the stream before each block.
  paper: modded-nanogpt 2026, record 62
  model: {hooks: {bigram_hash: bigram_hash}}

zero_init:
  summary: Each sublayer's last matrix, and an untied output, start at zero.
  paper: modded-nanogpt 2024, records 5 and 8
  model: {init: zero_outputs}

attn_residual:
  summary: Each sublayer reads a softmax mixture of all earlier results, in place of their sum.
  paper: Kimi Team 2026, arXiv 2603.15031
  model: {residual: attention}

hyper_connection:
  summary: Four streams, which each sublayer reads, mixes and writes with trained weights.
  paper: Zhu et al. 2024, arXiv 2409.19606
  model: {residual: hyper_connection}

output_norm:
  summary: The norm comes after each sublayer, and another spans the heads' queries and keys.
  paper: OLMo Team 2024, arXiv 2501.00656
  model:
    residual: output_norm
    hooks: {norm: {kind: head_norm, across_heads: true}}

# The paper's plain form. Its starred form also has pre-norm in the first layer.
hybrid_norm:
  summary: Norms on each head's queries, keys and values, and on the stream before each feed-forward.
  paper: Zhuo et al. 2025, arXiv 2503.04598
  model:
    residual: hybrid_norm
    hooks: {norm: {kind: head_norm, values: true}}

# Each trained scale is stored divided by √width, or as it is in the feed-forward, as in the paper.
# The feed-forward is two thirds as wide as the baseline's, like every gated one. The authors turn
# weight decay off; on the sphere it is undone after each step.
ngpt:
  summary: No norms. States and weight vectors have length 1, and each sublayer takes a trained step.
  paper: Loshchilov et al. 2024, arXiv 2410.01131
  model:
    embedding: {kind: table, scaled: false, tie_output: false}
    position: rope
    final_norm: false
    init: sphere
    output: scaled
    activation: swish
    residual:
      kind: formula
      parameters: {step: {shape: [width], init: width ** -0.5}}
      forward: |
        h = rms_norm(x, eps=1e-12)
        y = lerp(h, rms_norm(branch(x), eps=1e-12), abs(step) * 0.05 * sqrt(width))
        return rms_norm(y, weight=ones(width) / sqrt(width), eps=1e-12)
    feed_forward:
      kind: formula
      parameters:
        gate: [width, round(ffn_width * 2 / 3)]
        up: [width, round(ffn_width * 2 / 3)]
        down: [round(ffn_width * 2 / 3), width]
        gate_scale: {shape: [round(ffn_width * 2 / 3)], init: 1}
        up_scale: {shape: [round(ffn_width * 2 / 3)], init: 1}
      forward: |
        g = x @ (gate * (gate_scale * sqrt(width)))
        u = x @ (up * (up_scale * sqrt(width)))
        return dropout(activation(g) * u) @ down
    mixer: {unit_qk: true}
  training: {warmup: 0}
