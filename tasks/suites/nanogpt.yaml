# The CPU recipe of github.com/karpathy/nanoGPT, whose published held-out loss is 1.886.
name: nanogpt
summary: nanoGPT's character model of tiny Shakespeare, as a check of the whole harness.
cost: about 5 minutes on 2 cores, and a 1 MB download
baseline: nanogpt
seeds: 3
model: {architecture: decoder, layers: 4, width: 128, heads: 4, ffn_width: 512}
training:
  steps: 2000
  batch: 12
  learning_rate: 1e-3
  schedule: cosine
  warmup: 0.05  # 100 steps
  final_rate: 0.1
  beta1: 0.9
  beta2: 0.99
  weight_decay: 0.1
  clip: 1
tasks:
  - name: shakespeare
    kind: language_model
    data: tinyshakespeare
    tokenizer: characters
    special_tokens: false  # 65 characters, so 804,096 parameters
    length: 64
    validation_share: 0  # nothing is selected, so there is no third split
    test_share: 0.1
    held_out_bytes: 120_000  # all of it
