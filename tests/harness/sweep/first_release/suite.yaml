seeds: 2
variants: [rope]
model: {layers: 1, width: 8, heads: 2, ffn_width: 16}
tasks:
  - {kind: recall, vocabulary: 8, pairs: 2, length: 8, held_out: 32, training: {steps: 1500, batch: 4}}
  - {kind: language_model, name: text, data: {path: text.txt}, length: 8, held_out_bytes: 256,
     training: {steps: 10, batch: 4, learning_rate: [1e-2, 1e-1, 1]}}
