# Four sizes over a 40-fold range of compute, none of which reads its text twice. Under muP the
# smallest size's best rate serves all: see the suite `mup`.
name: ladder
summary: Whether a gain lasts as the model grows, and how much compute it is worth. For any variants.
cost: about 3 CPU minutes for each variant and seed, and 28 MB of downloads
baseline: vanilla
variants: [swiglu, muon]
seeds: auto
max_seeds: 6
model: {architecture: decoder, layers: 2, head_width: 16, parametrization: mup, base_width: 32}
training: {tokens_per_parameter: 20, batch: 16, learning_rate: 2e-2, final_rate: 0, shards: 1, precision: auto}
sizes:
  w32: {width: 32, heads: 2}
  w48: {width: 48, heads: 3}
  w64: {width: 64, heads: 4}
  w96: {width: 96, heads: 6}
tasks:
  - name: novels
    kind: language_model
    data: novels
    tokenizer: sentencepiece
    vocabulary: 512
    length: 64
    held_out_bytes: 262144
