name: gpt
seeds: auto
settings: {steps: 300}
variants:
  - {name: rope, settings: {position: rope}}
  - {name: swiglu, settings: {feed_forward: swiglu}}
  - {name: convolution, settings: {convolution: centred}}
tasks:
  - {name: text, kind: external, metric: loss, better: lower}
