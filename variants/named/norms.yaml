rmsnorm:
  summary: RMSNorm in place of LayerNorm.
  paper: Zhang and Sennrich 2019, arXiv 1910.07467
  model: {norm: rmsnorm}
