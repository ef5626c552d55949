name: quick
summary: A first comparison of seven variants on recall and on a small language model. No download.
cost: about 3 minutes on 2 cores
baseline: vanilla
variants: [no_position, rope, swiglu, rmsnorm, synthesizer_random, lightweight_conv, switch]
seeds: 3
model: {architecture: decoder, layers: 2, width: 64, heads: 4, ffn_width: 256}
tasks:
  - kind: recall
    vocabulary: 32
    pairs: 4
    length: 16
    training: {steps: 400, batch: 64, learning_rate: 3e-3}
  - kind: language_model
    data: abseil  # C++ headers, compiled in
    tokenizer: bytes
    special_tokens: false
    length: 64
    training: {steps: 600, batch: 16, learning_rate: 1e-2}
