moe:
  summary: In every second layer, each token goes to two of several half-width experts.
  paper: Lepikhin et al. 2020, arXiv 2006.16668
  model:
    by_layer:
      - layers: every 2
        feed_forward: {kind: experts, chosen: 2, capacity_factor: 2}

switch:
  summary: In every second layer, each token goes to one of several experts.
  paper: Fedus et al. 2021, arXiv 2101.03961
  model:
    by_layer:
      - layers: every 2
        feed_forward: {kind: experts, jitter: 0.01}

product_key_memory:
  summary: The feed-forward of the last layer but one is a large, sparsely read memory.
  paper: Lample et al. 2019, arXiv 1907.05242
  model:
    by_layer:
      - layers: -2
        feed_forward: product_keys

# DeepSeek-V3 has eight of 256, in groups by machine, a faint balance loss on each sequence, and
# dense feed-forwards in its first three layers of 61.
deepseek_moe:
  summary: A shared expert, and two of eight routed ones, whose loads a bias balances.
  paper: DeepSeek-AI 2024, arXiv 2412.19437
  model: {feed_forward: {kind: shared_experts, scale: 2.5}, activation: swish}
