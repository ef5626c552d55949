gelu:
  summary: GELU in place of ReLU.
  paper: Hendrycks and Gimpel 2016, arXiv 1606.08415
  model: {activation: gelu}

swish:
  summary: Swish in place of ReLU.
  paper: Ramachandran et al. 2017, arXiv 1710.05941
  model: {activation: swish}

elu:
  summary: ELU in place of ReLU.
  paper: Clevert et al. 2016, arXiv 1511.07289
  model: {activation: elu}

selu:
  summary: SELU in place of ReLU.
  paper: Klambauer et al. 2017, arXiv 1706.02515
  model: {activation: selu}

sigmoid:
  summary: The sigmoid in place of ReLU.
  paper: Narang et al. 2021, arXiv 2102.11972
  model: {activation: sigmoid}

softplus:
  summary: Softplus in place of ReLU.
  paper: Narang et al. 2021, arXiv 2102.11972
  model: {activation: softplus}

squared_relu:
  summary: The square of ReLU in place of ReLU.
  paper: So et al. 2021, arXiv 2109.08668
  model: {activation: squared_relu}

glu:
  summary: A feed-forward gated by the sigmoid, two thirds as wide.
  paper: Dauphin et al. 2017, arXiv 1612.08083
  model: {feed_forward: gated, activation: sigmoid}

geglu:
  summary: A feed-forward gated by GELU, two thirds as wide.
  paper: Shazeer 2020, arXiv 2002.05202
  model: {feed_forward: gated, activation: gelu}

reglu:
  summary: A feed-forward gated by ReLU, two thirds as wide.
  paper: Shazeer 2020, arXiv 2002.05202
  model: {feed_forward: gated, activation: relu}

swiglu:
  summary: A feed-forward gated by Swish, two thirds as wide.
  paper: Shazeer 2020, arXiv 2002.05202
  model: {feed_forward: gated, activation: swish}

liglu:
  summary: A feed-forward gated by a plain projection, two thirds as wide.
  paper: Shazeer 2020, arXiv 2002.05202
  model: {feed_forward: gated, activation: identity}
