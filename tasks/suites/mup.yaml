# Each row is tuned on one grid, so the report's "learning rate" tables hold the answer.
name: mup
summary: Whether the best learning rate stays put over an 8-fold range of width, with muP and without.
cost: about 5 minutes on 2 cores, and 28 MB of downloads
baseline: vanilla
variants:
  - name: mup
    summary: The maximal update parametrization.
    model: {parametrization: mup, base_width: 32}
seeds: 1
model: {architecture: decoder, layers: 2, head_width: 16}
training:
  steps: 400
  batch: 16
  final_rate: 0
  shards: 1
  learning_rate: [1/400, 1/200, 1/100, 1/50, 1/25]
sizes:
  w32: {width: 32, heads: 2}
  w64: {width: 64, heads: 4}
  w128: {width: 128, heads: 8}
  w256: {width: 256, heads: 16}
tasks:
  - name: novels
    kind: language_model
    data: novels
    tokenizer: sentencepiece
    vocabulary: 512
    length: 32
