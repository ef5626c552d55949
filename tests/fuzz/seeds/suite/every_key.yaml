name: study
summary: "Every key."
baseline: llama
variants:
  - switch+gated
  - {name: mine, extends: gqa, init_seed: 1, model: {layers: x2, ffn_width: x1/2}}
variant_options:
  switch: {model: {by_layer: [{layers: [1, -1], side: decoder, feed_forward: {experts: 3}}]}}
seeds: 5
budget: flops
match: parameters
timeout: 15m
describe: {vocabulary: 100, length: 8}
model: {layers: 4, width: 48, dropout: 0.1, norm: {kind: plain, bias: false}}
training: {steps: 1e3, learning_rate: [1e-3, 3e-3], schedule: constant, warmup: 1/3}
sizes: {small: &s {heads: 2}, large: {<<: *s, width: 96}}
tasks:
  - recall
  - name: tune
    kind: text
    data: {path: novel.txt}
    init_from: recall
    margin: 0.1
    length: 10_000
    model: {architecture: encoder}
