# The model of `catalogue`, on seeds that neither it nor the search for these parts used.
name: best_small
summary: The parts that the search for best_small kept, together and each left out, at equal FLOPs on two texts.
cost: about 6 minutes on 2 cores, and 29 MB of downloads
baseline: vanilla
design:
  leave_one_out: [
    bigram_hash, deepseek_moe, tied_inputs, value_embedding, schedule_free, gated_attention,
    product_key_memory]
seeds: 4
first_seed: 301
budget: flops
model: {architecture: decoder, layers: 2, width: 32, heads: 4}
training: {tokens_per_parameter: 20, batch: 16, learning_rate: 2e-2, final_rate: 0, shards: 1}
tasks:
  - &novels
    name: novels
    kind: language_model
    data: novels
    tokenizer: sentencepiece
    vocabulary: 512
    length: 64
    held_out_bytes: 131072
  - {<<: *novels, name: wikitext2, data: wikitext2}
