# Part 2 of 3. Every variant shares the baseline's learning rate.
name: narang_catalogue
summary: Every variant as a decoder, on a language model and on recall, with step times.
cost: about 20 minutes on 2 cores with AVX-512, and 2 MB of downloads
baseline: vanilla
variants: all
variant_options:
  mixture_of_softmaxes: {model: {output: {gain: 1}}}  # a handicap, which narang_transfer lacks
seeds: 3
model: {architecture: decoder, layers: 2, width: 64, heads: 4, ffn_width: 256}
training: {shards: 1, precision: auto}
tasks:
  - name: language_model
    kind: language_model
    data: wikitext2
    tokenizer: sentencepiece
    vocabulary: 512
    length: 32
    training: {steps: 1000, batch: 16, learning_rate: 1e-2}
  - kind: recall
    vocabulary: 64
    pairs: 8
    length: 24
    training: {steps: 600, batch: 32, learning_rate: 3e-3}
