# Changes whose sign has been published for models of 100 million parameters or more. The sizes span
# a 25-fold range of compute, and share the rate that the suite `mup` found.
name: known_effects
summary: Effects that are known at large scale, after short and long training and up a ladder of sizes.
cost: about 25 minutes on 2 cores, and 28 MB of downloads
baseline: vanilla
variants: [
  muon, soap, swiglu, no_position, rope, alibi, learned_position, hybrid, gated_deltanet,
  value_embedding, embedding_skip, gated_attention, value_residual, canon, differential_attention,
  gqa]
seeds: 3
first_seed: 201
model: {architecture: decoder, layers: 2, heads: 4, parametrization: mup, base_width: 32}
training: {batch: 16, learning_rate: 2e-2, final_rate: 0, shards: 1, precision: auto}
sizes:
  w24: {width: 24}
  w40: {width: 40}
  w64: {width: 64}
tasks:
  - &short
    name: short
    kind: language_model
    data: novels
    tokenizer: sentencepiece
    vocabulary: 512
    length: 64
    held_out_bytes: 131072
    training: {tokens_per_parameter: 2.5}
  - {<<: *short, name: long, training: {tokens_per_parameter: 20}}
