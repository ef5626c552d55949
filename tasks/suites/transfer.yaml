# At this size scitldr and webquestions stay below their floors, so they rank nothing. To compare
# their losses instead: --set tasks.scitldr.metric=loss
name: transfer
summary: Span corruption on Wikipedia, then classification, summarisation and question answering.
cost: about 5 minutes on 2 cores, and 10 MB of downloads
baseline: vanilla
variants: [swiglu]
seeds: 3
model: {architecture: encoder_decoder, layers: 2, width: 64, heads: 4, ffn_width: 256}
training: {steps: 500, batch: 32, learning_rate: 2e-3}
tasks:
  - name: pretraining
    kind: span_corruption
    data: wikitext2
    tokenizer: sentencepiece
    vocabulary: 2048
    length: 64
    training: {steps: 1500, batch: 16, learning_rate: 3e-3}
  - {name: trec, kind: classification, init_from: pretraining, data: trec, length: 32}
  - {name: sst2, kind: classification, init_from: pretraining, data: sst2, length: 48}
  - name: scitldr
    kind: seq2seq
    init_from: pretraining
    data: scitldr
    length: 56
    target_length: 47
    metric: rougeL
    held_out: 256
    training: {steps: 250, batch: 16}
  - name: webquestions
    kind: seq2seq
    init_from: pretraining
    data: webquestions
    length: 24
    target_length: 15
    metric: token_f1
    training: {steps: 300}
