deeper_2x:
  summary: Twice the layers, with half the heads and feed-forward width.
  paper: Narang et al. 2021, arXiv 2102.11972
  model: {layers: x2, heads: x1/2, ffn_width: x1/2}

deeper_1_5x:
  summary: 1.5 times the layers, with two thirds of the heads and feed-forward width.
  paper: Narang et al. 2021, arXiv 2102.11972
  model: {layers: x3/2, heads: x2/3, ffn_width: x2/3}

shallower_1_5x:
  summary: Two thirds of the layers, with 1.5 times the heads and feed-forward width.
  paper: Narang et al. 2021, arXiv 2102.11972
  model: {layers: x2/3, heads: x3/2, ffn_width: x3/2}

shallower_2x:
  summary: Half the layers, with twice the heads and feed-forward width.
  paper: Narang et al. 2021, arXiv 2102.11972
  model: {layers: x1/2, heads: x2, ffn_width: x2}
