# The questions are those of Lavie, Gur-Ari and Ringel (2024), arXiv 2402.05173. The tasks and their
# sizes are our own. An encoder without positions is the control: it can learn only the symmetric
# part of a target.
name: symmetry
summary: The examples needed for targets of falling symmetry, trained and as a kernel predicts.
cost: under 30 minutes on 2 cores, and 5 MB of downloads
baseline: learned_position
variants: [no_position]
seeds: 5
model: {architecture: encoder, layers: 1, width: 32, heads: 4, ffn_width: 128}
training: {score_at: last, steps: 1000, batch: 32, shards: 1, learning_rate: 3e-3}

x-curve: &curve {examples: [1, 2, 8, 32, 128, 512, 2048], metrics: learnability, above: 0.5}
x-polynomial: &polynomial
  kind: polynomial
  margin: 0.01  # 1% of the floor; the default is 1% of the baseline's error, which is near 0
  vary: {length: [8, 12, 16, 24]}
  probes: {learning_curve: *curve, kernel: *curve, shuffle: {}}
# The bar is about halfway from the floor to the best possible.
x-markov-curve: &markov_curve
  examples: [2, 8, 32, 128, 512, 2048]
  metrics: [squared_error, squared_error_anywhere]
  below: 0.8

tasks:
  - {<<: *polynomial, name: sum, target: sum}
  - {<<: *polynomial, name: alternating, target: alternating}
  - {<<: *polynomial, name: pairs, target: pairs}
  - {<<: *polynomial, name: neighbours, target: neighbours}
  - name: markov
    kind: markov_mixture
    vary: {length: [8, 12, 16, 24]}
    model: {architecture: decoder}
    probes:
      learning_curve: *markov_curve
      kernel: {<<: *markov_curve, ridge: 0.63}  # the variance of the next sign, given the chain
      shuffle: {}
  - name: wikitext2
    kind: language_model
    data: wikitext2
    tokenizer: sentencepiece
    vocabulary: 2048
    length: 32
    model: {architecture: decoder}
    training: {steps: 600, learning_rate: 1e-2}
    probes: [corpus_symmetry, shuffle]
