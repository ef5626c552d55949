synthesizer_dense:
  summary: Each token predicts its attention scores, without keys.
  paper: Tay et al. 2021, arXiv 2005.00743
  model: {mixer: {kind: synthesizer, scores: dense}}

synthesizer_dense_plus:
  summary: Predicted scores are added to the dot product.
  paper: Tay et al. 2021, arXiv 2005.00743
  model: {mixer: {kind: synthesizer, scores: dense, dot_product: added}}

synthesizer_dense_plus_alpha:
  summary: Predicted scores are mixed with the dot product by a trained share.
  paper: Tay et al. 2021, arXiv 2005.00743
  model: {mixer: {kind: synthesizer, scores: dense, dot_product: mixed}}

synthesizer_factorized:
  summary: Attention scores are a trained table of low rank.
  paper: Tay et al. 2021, arXiv 2005.00743
  model: {mixer: {kind: synthesizer, scores: factorized}}

synthesizer_random:
  summary: Attention scores are a trained table, the same for every input.
  paper: Tay et al. 2021, arXiv 2005.00743
  model: {mixer: {kind: synthesizer, scores: random}}

synthesizer_random_plus:
  summary: A trained table of scores is added to the dot product.
  paper: Tay et al. 2021, arXiv 2005.00743
  model: {mixer: {kind: synthesizer, scores: random, dot_product: added}}

synthesizer_random_plus_alpha:
  summary: A trained table of scores is mixed with the dot product by a trained share.
  paper: Tay et al. 2021, arXiv 2005.00743
  model: {mixer: {kind: synthesizer, scores: random, dot_product: mixed}}
