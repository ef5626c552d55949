seeds: auto
max_seeds: 3
baseline: llama
variants: [alibi]
model: {layers: 1, width: 4, heads: 2, ffn_width: 8}
training: {steps: 30, batch: 4}
tasks:
  - {kind: language_model, name: text, data: {path: text.txt}, length: 8, held_out_bytes: 256, tokenizer: sentencepiece, vocabulary: 300}
