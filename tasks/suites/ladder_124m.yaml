# Four widths at GPT-2's depth and length, over a 60-fold range of compute. The largest is GPT-2's
# 124M. No public set that ablate fetches is long enough: it needs 2.5 billion tokens.
name: ladder_124m
summary: Whether a gain lasts from 15 to 124 million parameters, on GPUs and on your own token ids.
cost: by its FLOPs, about 3 hours of an H100 for each variant and seed, and as much again for each rate that is tried
trainer: torch
device: cuda
baseline: nanogpt
variants: [swiglu]
seeds: 2
model: {architecture: decoder, layers: 12, head_width: 64, parametrization: mup, base_width: 192, base_layers: 12}
training: {tokens_per_parameter: 20, batch: 128, shards: 4, final_rate: 0, precision: bf16}
sizes:
  15m: {width: 192, heads: 3}
  41m: {width: 384, heads: 6}
  77m: {width: 576, heads: 9}
  124m: {width: 768, heads: 12}
describe: {vocabulary: 50304, length: 1024}

# As nanoGPT's prepare.py writes them, in the folder where the command is typed.
tasks:
  - name: text
    kind: language_model
    data: {train: train.bin, test: val.bin}
    tokenizer: tokens
    vocabulary: 50304 # GPT-2's, rounded up to a multiple of 64
    length: 1024
