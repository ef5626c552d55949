name: translation
summary: English to German on Multi30k, from scratch. The data is for non-commercial use only.
cost: about 3 minutes on 2 cores, and a 1 MB download
baseline: vanilla
variants: [swiglu]
seeds: 3
model: {architecture: encoder_decoder, layers: 2, width: 64, heads: 4, ffn_width: 256}
training: {steps: 1000, batch: 32, learning_rate: 5e-3}
tasks:
  - name: multi30k
    kind: seq2seq
    data: multi30k
    tokenizer: sentencepiece
    vocabulary: 2048
    length: 48
    target_length: 47
    metric: bleu
    held_out: 1000
