gelu:
  summary: GELU in place of ReLU.
  paper: Hendrycks and Gimpel 2016, arXiv 1606.08415
  model: {activation: gelu}

swiglu:
  summary: A feed-forward gated by Swish, two thirds as wide.
  paper: Shazeer 2020, arXiv 2002.05202
  model: {feed_forward: gated, activation: swish}
