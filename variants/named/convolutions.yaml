lightweight_conv:
  summary: A gated convolution of nine taps in place of self-attention.
  paper: Wu et al. 2019, arXiv 1901.10430
  model: {mixer: lightweight_conv}

dynamic_conv:
  summary: As lightweight_conv, but each position predicts its own kernel.
  paper: Wu et al. 2019, arXiv 1901.10430
  model: {mixer: dynamic_conv}
