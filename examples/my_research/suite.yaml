name: my_research
variants:
  - {name: mish, model: {activation: mish}}
seeds: 3
model: {architecture: decoder, layers: 2, width: 64, heads: 4, ffn_width: 256}
training: {steps: 300, batch: 32, learning_rate: 3e-3}
tasks:
  - {kind: sorting, length: 8, test_length: 8}
