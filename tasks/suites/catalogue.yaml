# The smallest size of `ladder`, with four heads so that `gqa` and `mqa` differ. Every variant shares
# the baseline's learning rate.
name: catalogue
summary: Every variant as a decoder on text, at 20 tokens a parameter, in rounds of seeds.
cost: about 45 minutes on 2 cores, and 28 MB of downloads
baseline: vanilla
variants: all
seeds: auto
max_seeds: 14
model: {architecture: decoder, layers: 2, width: 32, heads: 4}
training: {tokens_per_parameter: 20, batch: 16, learning_rate: 2e-2, final_rate: 0, shards: 1, precision: auto}
tasks:
  - name: novels
    kind: language_model
    data: novels
    tokenizer: sentencepiece
    vocabulary: 512
    length: 64
    held_out_bytes: 131072
