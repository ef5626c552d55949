gated_attention:
  summary: A sigmoid of the input gates each channel of the heads' output.
  paper: Qiu et al. 2025, arXiv 2505.06708
  model: {hooks: {gate: output_gate}}

attention_sink:
  summary: A trained score with no value joins each head's softmax.
  paper: OpenAI 2025, arXiv 2508.10925
  model: {hooks: {sink: sink}}

# The paper's plain form. Its Pro form adds norms, an output gate and a shift of keys and values.
forgetting:
  summary: A gate at each token lowers the scores of those before it. No other position scheme.
  paper: Lin et al. 2025, arXiv 2503.02130
  model: {hooks: {forget: forget_gate}, position: none}

# In DeepSeek-V2-Lite's proportions: a latent of a quarter of the width, and none for the queries.
mla:
  summary: Keys and values from one narrow vector, and a rotary key that the heads share.
  paper: DeepSeek-AI 2024, arXiv 2405.04434
  model: {mixer: latent_attention, position: rope}

exclusive:
  summary: Each head's output loses its part along the token's own value.
  paper: Zhai 2026, arXiv 2603.09078
  model:
    hooks:
      exclusive:
        kind: formula
        output: |
          own = v.repeat_interleave(heads // kv_heads, dim=2)
          along = (o * own).sum(-1) / own.square().sum(-1).clamp(min=1e-12)
          return o - along[..., None] * own

softpick:
  summary: A rectified softmax, whose weights need not sum to 1.
  paper: Zuhri et al. 2025, arXiv 2504.20966
  model: {hooks: {softpick: softpick}}

# With fewer than six layers, the last sees all.
local_global:
  summary: Five layers with a window for each that sees all, and a slower rotation in that one.
  paper: Gemma Team 2025, arXiv 2503.19786
  model:
    position: {kind: rope, base: 1e6, local_base: 1e4}
    mixer: {window: 1/4}
    by_layer: [{layers: every 6, mixer: {window: 0}}]

partial_rope:
  summary: Rotary positions on a quarter of each head.
  paper: Black et al. 2022, arXiv 2204.06745
  model: {position: {kind: rope, share: 1/4}}

# In every layer, which had the record's lowest loss; to save time, it kept only the long windows'.
# The rotation's speeds are our usual ones.
key_offset:
  summary: Rotary positions on half of each head. A key's other half is the previous token's.
  paper: modded-nanogpt 2025, record 49
  model:
    position: {kind: rope, share: 1/2}
    hooks:
      key_offset:
        kind: formula
        keys: |
          turning = max(2, int(head_width / 2 + 0.5) // 2 * 2)
          moved = (arange(head_width) >= turning) & (positions > 0)[:, None, None]
          return where(moved, shift(k), k)

# In nanochat's later form, whose tables learn at a far higher rate than the rest. We have one rate.
value_embedding:
  summary: In every other layer, a gated vector for each token joins the values.
  paper: modded-nanogpt 2024, record 14
  model: {hooks: {value_embedding: {kind: value_embedding, layers: every 2}}}
