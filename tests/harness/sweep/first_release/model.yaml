seeds: 1
baseline: llama
variants: [alibi]
model: {layers: 1, width: 8, heads: 2, ffn_width: 16}
training: {steps: 30, batch: 4}
tasks:
  - {kind: language_model, name: text, data: {path: text.txt}, length: 8, held_out_bytes: 256, tokenizer: bytes}
