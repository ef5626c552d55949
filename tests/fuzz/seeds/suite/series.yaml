first_seed: 11
training: {examples: 100}
tasks:
  - kind: recall
    vary: {training.examples: [8, 16]}
    probes: {}
    published: {source: A paper, scores: {vanilla: 1.5, rope: 1/3}}
