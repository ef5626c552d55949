adaptive_softmax:
  summary: Rare tokens are predicted through clusters, with narrower vectors.
  paper: Grave et al. 2017, arXiv 1609.04309
  model: {embedding: adaptive, output: adaptive}

adaptive_softmax_no_projection:
  summary: Rare tokens are predicted through clusters, at full width.
  paper: Grave et al. 2017, arXiv 1609.04309
  model:
    embedding: {kind: adaptive, shares: [1, 1, 1]}
    output: adaptive

mixture_of_softmaxes:
  summary: The output is a weighted mean of several softmaxes.
  paper: Yang et al. 2018, arXiv 1711.03953
  model: {output: mixture}

multi_token:
  summary: Early in training, each position also predicts the two tokens after the next.
  paper: modded-nanogpt 2025, record 53
  model: {output: multi_token}
