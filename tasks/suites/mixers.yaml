# The models are small enough for their states to fill: DeltaNet's are two of 16 by 16 in a layer.
name: mixers
summary: Recurrent mixers against attention on recall, parity beyond the training length, copying and text.
cost: about 8 minutes on 2 cores, and 1 MB of downloads
baseline: vanilla
variants:
  - canon  # a control: attention with short convolutions, which most of the others have
  - retention
  - gla
  - deltanet
  - gated_deltanet
  - negative_eigen
  - delta_product
  - kda
  - mamba
  - mamba2
  - hybrid
seeds: auto
max_seeds: 20
max_tuning_seeds: 1
model: {architecture: decoder, layers: 2, width: 32, heads: 2, ffn_width: 64}
training: {steps: 600, batch: 16, shards: 1, precision: auto}
x-recall: &recall {kind: recall, vocabulary: 64, held_out: 256, margin: 0.05}
tasks:
  - kind: parity
    length: 15
    test_length: 64
    margin: 0.1
    training: {steps: 1000, batch: 32, weight_decay: 0}
  # Each step has 576 tokens and 192 answers.
  - {<<: *recall, name: recall_4, pairs: 4, length: 12, training: {batch: 48}}
  - {<<: *recall, name: recall_12, pairs: 12, length: 36}
  - {<<: *recall, name: recall_24, pairs: 24, length: 72, training: {batch: 8}}
  - {kind: copy, length: 12, test_length: 12, held_out: 256, margin: 0.05}
  - name: shakespeare
    kind: language_model
    data: tinyshakespeare
    tokenizer: characters
    length: 64
    held_out_bytes: 32768
    training: {batch: 8}
