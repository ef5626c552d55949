parallel_block:
  summary: Attention and the feed-forward run side by side on one normalised input.
  paper: Chowdhery et al. 2022, arXiv 2204.02311
  model: {block: parallel}

# Its decoder's feed-forward uses Swish whatever the baseline's activation, which serves elsewhere.
evolved:
  summary: Cells found by evolutionary search, with gates and wide separable convolutions.
  paper: So et al. 2019, arXiv 1901.11117
  model:
    block: evolved
    by_layer:
      - {layers: every 2, side: decoder, activation: swish}

weighted:
  summary: Each head goes through the feed-forward by itself, and trained weights sum the branches.
  paper: Ahmed et al. 2017, arXiv 1711.02132
  model: {block: weighted}

canon:
  summary: Residual convolutions of four taps before and inside attention and the feed-forward.
  paper: Allen-Zhu 2025, Physics of Language Models, part 4.1
  model:
    block: {canon: true}
    mixer: {canon: true}
    feed_forward: {canon: true}
