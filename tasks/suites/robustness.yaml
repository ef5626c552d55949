# The regression follows the released code of He and Xing (2025), arXiv 2512.09275, with a narrower
# model and 2,000 prompts: on their 309, most models do worse than predicting 0. Their learned table
# is `learned_large`; the next two variants tell its size apart from its being trained.
name: robustness
summary: The generalization gap of position schemes on a fixed training set, clean and under attack.
cost: about 7 minutes on 2 cores, and 1 MB of downloads
baseline: no_position
variants:
  - name: learned_large
    summary: A trained table that starts with deviation 0.5.
    model: {position: {kind: learned, scaled: false, deviation: 0.5}}
  - name: learned_small
    summary: A trained table that starts with deviation 0.02.
    model: {position: {kind: learned, scaled: false, deviation: 0.02}}
  - name: frozen_large
    summary: The first values of learned_large, never trained.
    model: {position: {kind: learned, scaled: false, deviation: 0.5, frozen: true}}
  - rope
seeds: 12
model: {architecture: encoder, layers: 1, width: 32, heads: 1, ffn_width: 64, activation: gelu}
tasks:
  - name: regression
    kind: in_context_regression
    layout: paired
    dimensions: 5
    weight_variance: 1/5
    held_out: 4096
    vary: {points: [6, 10, 20, 30]}
    training: {score_at: last, examples: 2000, batch: 64, shards: 1, steps: 1000, learning_rate: 3e-3, weight_decay: 0}
    probes:
      # Each x moves, and no y.
      attack: {methods: pgd, l2: [0.05, 0.1, 0.3], channels: 5, steps: 40, stride: 0.1, examples: 256}
      rademacher: {examples: 128, steps: 150, l2: 0.3, channels: 5}
  - name: trec
    kind: classification
    data: trec
    length: 24
    training: {score_at: last, examples: 1000, batch: 32, shards: 1, steps: 400, learning_rate: 3e-3}
    probes:
      attack: {l2: [0.5, 2], linf: [0.02, 0.1], examples: 500}
