# Part 3 of 3. Seeds count from 101, so that none is one on which these variants were chosen.
name: narang_transfer
summary: The leaders and some losers of narang and narang_catalogue, tuned, on fresh seeds and on transfer tasks.
cost: about an hour on 2 cores with AVX-512, and 10 MB of downloads
baseline: vanilla
variants: [
  fixup, swiglu, geglu, dynamic_conv, squared_relu, tied_inputs,  # each family's best in a screen
  weighted, mixture_of_softmaxes, rope]                           # behind the baseline in one
seeds: 5
first_seed: 101
model: {architecture: encoder_decoder, layers: 4, width: 48, heads: 6, ffn_width: 192}
training: {steps: 250, batch: 16, shards: 1, learning_rate: 2e-3, precision: auto}
x-decoder: &decoder {architecture: decoder, layers: 2, width: 64, heads: 4, ffn_width: 256}
tasks:
  - name: pretraining
    kind: span_corruption
    data: wikitext2
    tokenizer: sentencepiece
    vocabulary: 512
    length: 20
    noise: 0.3
    training: {steps: 1500, batch: 32, learning_rate: [2e-3, 4e-3]}
  - {name: trec, kind: classification, init_from: pretraining, data: trec, length: 48, training: {steps: 400}}
  - {name: sst2, kind: classification, init_from: pretraining, data: sst2, length: 64, training: {steps: 500}}
  # At this size no model writes a summary or an answer above the floor, so these two score the loss.
  - {name: scitldr, kind: seq2seq, init_from: pretraining, data: scitldr, length: 48, target_length: 31, metric: loss}
  - {name: webquestions, kind: seq2seq, init_from: pretraining, data: webquestions, length: 36, target_length: 23, metric: loss, training: {steps: 400}}
  - name: language_model
    kind: language_model
    data: wikitext2
    tokenizer: sentencepiece
    vocabulary: 512
    length: 32
    model: *decoder
    training: {steps: 1000, learning_rate: [5e-3, 1e-2]}
  - kind: recall
    vocabulary: 64
    pairs: 8
    length: 24
    model: *decoder
    training: {steps: 600, batch: 32, learning_rate: [3e-3, 6e-3]}
