# Each trails the baseline in narang_catalogue by more than its paper suggests. Here each gets a
# learning rate of its own, and three more rows test whether our defaults are the cause.
name: narang_suspects
summary: Why position schemes and GPT-2 trail the baseline in narang_catalogue.
cost: about 5 minutes on 2 cores with AVX-512, and 2 MB of downloads
baseline: vanilla
variants:
  - rope
  - alibi
  - learned_position
  - sinusoidal
  - gpt2
  - nanogpt
  - name: unscaled_bias
    summary: The baseline, without the factor that speeds the learning of its relative bias.
    model: {position: {kind: relative_bias, scaled: false}}
  - name: alibi_8_heads
    summary: ALiBi with the slopes of its paper, of which the steepest is 1/2.
    extends: alibi
    model: {heads: 8, head_width: 8}
  - name: vanilla_8_heads
    summary: The control for alibi_8_heads.
    model: {heads: 8, head_width: 8}
seeds: 5
first_seed: 101
model: {architecture: decoder, layers: 2, width: 64, heads: 4, ffn_width: 256}
training: {steps: 1000, batch: 16, shards: 1, learning_rate: [5e-3, 1e-2]}
tasks:
  - name: language_model
    kind: language_model
    data: wikitext2
    tokenizer: sentencepiece
    vocabulary: 512
    length: 32
