# Each replaces self-attention and keeps the feed-forward. A recurrence has order of its own, so
# only retention and the hybrid's attention use a position scheme. An encoder scans both ways.
#
# So that rows differ in their rule alone, projections start as the model's `init` says, and heads
# have the suite's number and width. Retention, Gated DeltaNet and Qwen3-Next have values twice as
# wide as their keys, which `value_width` gives. The hybrids' attention is the baseline's, where
# Qwen3-Next's is gated and Kimi Linear's latent.

retention:
  summary: A recurrent state that fades at a fixed rate in each head, with RoPE.
  paper: Sun et al. 2023, arXiv 2307.08621
  model: {mixer: retention, position: rope}

gla:
  summary: A recurrent state whose every key channel fades as each token says.
  paper: Yang et al. 2024, arXiv 2312.06635
  model: {mixer: gla, position: none}

deltanet:
  summary: A recurrent state in which each token replaces the value under its key.
  paper: Yang et al. 2024, arXiv 2406.06484
  model: {mixer: deltanet, position: none}

gated_deltanet:
  summary: DeltaNet with a decay for each head, and a gate on the output.
  paper: Yang et al. 2025, arXiv 2412.06464
  model: {mixer: {kind: deltanet, decay: head, gate: swish}, position: none}

negative_eigen:
  summary: DeltaNet with steps up to twice as long, which can flip the state's sign.
  paper: Grazzi et al. 2025, arXiv 2411.12537
  model: {mixer: {kind: deltanet, max_beta: 2}, position: none}

delta_product:
  summary: DeltaNet with two steps for each token, each of which can reflect the state.
  paper: Siems et al. 2025, arXiv 2502.10297
  model: {mixer: {kind: deltanet, steps: 2, max_beta: 2}, position: none}

kda:
  summary: Kimi Delta Attention. Gated DeltaNet with a decay for each key channel.
  paper: Kimi Team 2025, arXiv 2510.26692
  model: {mixer: {kind: deltanet, decay: channel, gate: sigmoid}, position: none}

mamba:
  summary: A selective state space. The paper's model is mamba+no_feed_forward+rmsnorm.
  paper: Gu and Dao 2023, arXiv 2312.00752
  model: {mixer: mamba, position: none}

mamba2:
  summary: Mamba with one decay for each head, and more states.
  paper: Dao and Gu 2024, arXiv 2405.21060
  model: {mixer: mamba2, position: none}

no_feed_forward:
  summary: Layers without a feed-forward, as in Mamba.
  paper: Gu and Dao 2023, arXiv 2312.00752
  model: {block: mixer_only}

hybrid:
  summary: Gated DeltaNet, with attention and RoPE in every fourth layer, or else in the last.
  paper: Qwen Team 2025, Qwen3-Next
  model:
    mixer: {kind: deltanet, decay: head, gate: swish}
    position: rope
    by_layer: [{layers: every 4, mixer: attention}]

hybrid_kda:
  summary: Kimi Linear's layers. KDA, with attention and no positions where hybrid has attention.
  paper: Kimi Team 2025, arXiv 2510.26692
  extends: kda
  model: {by_layer: [{layers: every 4, mixer: attention}]}

hybrid_mamba2:
  summary: Mamba-2, with attention and no positions where hybrid has attention.
  paper: Dao and Gu 2024, arXiv 2405.21060
  extends: mamba2
  model: {by_layer: [{layers: every 4, mixer: attention}]}
