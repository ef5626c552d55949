# Two tasks of the suite proxy, made smaller. It gives verdicts, and no outlook at scale.
name: quick
summary: A first comparison of seven variants on recall and on a small model of code. No download.
cost: 4 to 5 minutes on 2 cores
baseline: vanilla
variants: [no_position, rope, swiglu, rmsnorm, synthesizer_random, lightweight_conv, switch]
seeds: auto
max_seeds: 8
max_tuning_seeds: 1
# Every row gets a view of its nearest tokens, so that none wins by supplying one.
model: {architecture: decoder, layers: 2, width: 48, heads: 2, block: {canon: true}}
training: {final_rate: 0, shards: 1, precision: auto}
tasks:
  - kind: recall
    vocabulary: 128
    pairs: 8
    length: 24
    held_out: 512
    margin: 0.05
    model: {hooks: {smear: smear}}
    training: {steps: 700, batch: 24}
  # The shortest of the pilots, on other seeds, in which attention had caught up with a convolution.
  - kind: language_model
    data: python
    tokenizer: sentencepiece
    vocabulary: 512
    length: 128
    held_out_bytes: 65536
    margin: 0.03  # 1.5% of the loss, which takes fewer seeds than the usual 1%
    model: {position: {kind: relative_bias, scaled: false}}
    # The grid is coarse, since rows that split between two near rates need further runs.
    training: {steps: 1600, batch: 4, learning_rate: [4e-3, 1.2e-2, 3.6e-2]}
