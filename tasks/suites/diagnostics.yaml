name: diagnostics
summary: Synthetic tasks that each test one skill. No download.
cost: about 4 minutes on 2 cores
baseline: vanilla
variants: [rope]
seeds: 3
model: {architecture: decoder, layers: 2, width: 64, heads: 4, ffn_width: 256}
training: {steps: 600, batch: 32, learning_rate: 3e-3}
tasks:
  - {kind: recall, vocabulary: 64, pairs: 8, length: 32, training: {steps: 800}}
  - {kind: selective_copy, copied: 6, length: 32}
  - {kind: memorization, symbols: 72, key_length: 2, length: 24, training: {learning_rate: 1e-2}}
  - {kind: copy, length: 16, test_length: 18, training: {steps: 1000}}
  - {kind: reverse, length: 8, test_length: 10, training: {steps: 1000}}
  - {kind: addition, length: 4, test_length: 4, training: {steps: 1000, batch: 64}}
  - {kind: listops, depth: 2, children: 4, length: 16, training: {batch: 64}}
  - {kind: in_context_regression, dimensions: 2, points: 8, training: {batch: 64}}
