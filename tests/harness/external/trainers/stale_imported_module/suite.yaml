settings: {noop: 0}
tasks:
  - {name: text, kind: external, pattern: 'val loss ([0-9.]+)', sources: [train.py]}
variants:
  - {name: noop, settings: {noop: 1}}
