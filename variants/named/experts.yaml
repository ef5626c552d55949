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
