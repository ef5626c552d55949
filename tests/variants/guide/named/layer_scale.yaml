layer_scale:
  summary: A trained vector that starts small scales each sublayer.
  paper: Touvron et al. 2021, arXiv 2103.17239
  model: {residual: layer_scale}
