# The steps are 20 tokens for each of vanilla's parameters, whatever the baseline. `llama` and
# `nanogpt` have their best rates at the smallest size, of a grid that doubles.
name: best_small_worth
summary: How much more compute llama, or another baseline, needs to match the preset best_small.
cost: about 5 minutes on 2 cores, and 28 MB of downloads
baseline: llama
variants: [best_small]
variant_options:
  llama: {training: {learning_rate: 4e-2}}
  nanogpt: {training: {learning_rate: 5e-3}}
  best_small: {training: {learning_rate: 4e-2}}
seeds: 3
first_seed: 401
model: {architecture: decoder, layers: 2, heads: 4, parametrization: mup, base_width: 32}
training: {batch: 16, final_rate: 0, shards: 1}
sizes:
  w32: {width: 32, training: {steps: 779}}
  w48: {width: 48, training: {steps: 1527}}
  w64: {width: 64, training: {steps: 2515}}
tasks:
  - name: novels
    kind: language_model
    data: novels
    tokenizer: sentencepiece
    vocabulary: 512
    length: 64
    held_out_bytes: 131072
