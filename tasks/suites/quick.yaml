name: quick
summary: A first comparison of seven variants on recall and on a small language model. No download.
cost: about 2 minutes on 2 cores
baseline: vanilla
variants: [no_position, rope, swiglu, rmsnorm, synthesizer_random, lightweight_conv, switch]
seeds: auto
# Sizes were chosen on other seeds, before any variant was ranked: for recall so that the
# baseline always solves it, and for text by the paired spread (0.006 to 0.008) per second.
model: {architecture: decoder, layers: 2, width: 32, heads: 4, ffn_width: 128}
tasks:
  - kind: recall
    vocabulary: 32
    pairs: 4
    length: 16
    model: {heads: 2}
    training: {steps: 1000, batch: 32}
  - kind: language_model
    data: austen
    tokenizer: bytes
    special_tokens: false
    length: 32
    held_out_bytes: 32768
    training: {steps: 600, batch: 16, final_rate: 0}
