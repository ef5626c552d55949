name: standard
summary: Language modelling, classification, SCAN and three diagnostics.
cost: about 5 minutes on 2 cores, and 9 MB of downloads
baseline: vanilla
variants: [rope]
seeds: 3
model: {architecture: decoder, layers: 2, width: 64, heads: 4, ffn_width: 256}
training: {steps: 600, batch: 32, learning_rate: 3e-3}
tasks:
  - name: shakespeare
    kind: language_model
    data: tinyshakespeare
    tokenizer: characters
    length: 64
    training: {steps: 1000, batch: 16, learning_rate: 1e-2}
  - name: wikitext2
    kind: language_model
    data: wikitext2
    tokenizer: sentencepiece
    vocabulary: 512
    length: 64
    training: {steps: 1000, batch: 16, learning_rate: 1e-2}
  - name: trec
    kind: classification
    data: trec
    length: 24
    model: {architecture: encoder, dropout: 0.1}
  - name: sst2
    kind: classification
    data: sst2
    vocabulary: 4096
    length: 32
    model: {architecture: encoder, dropout: 0.1}
  - name: scan
    kind: seq2seq
    data: scan
    metric: exact_match
    model: {architecture: encoder_decoder}
    training: {steps: 1200, batch: 16}
  - {kind: recall, vocabulary: 64, pairs: 8, length: 32, training: {steps: 800}}
  - {kind: selective_copy, copied: 6, length: 32}
  - {kind: reverse, length: 8, test_length: 10, training: {steps: 1000}}
