rmsnorm:
  summary: RMSNorm in place of LayerNorm.
  paper: Zhang and Sennrich 2019, arXiv 1910.07467
  model: {norm: rmsnorm}

rezero:
  summary: No norms. A trained number that starts at zero scales each sublayer.
  paper: Bachlechner et al. 2021, arXiv 2003.04887
  model: {residual: scaled, norm: none}

rezero_layernorm:
  summary: ReZero's scales, with LayerNorm kept.
  paper: Bachlechner et al. 2021, arXiv 2003.04887
  model: {residual: scaled, norm: layernorm}

rezero_rmsnorm:
  summary: ReZero's scales, with RMSNorm.
  paper: Bachlechner et al. 2021, arXiv 2003.04887
  model: {residual: scaled, norm: rmsnorm}

fixup:
  summary: No norms. Sublayers start at zero, and have scalar shifts and scales.
  paper: Zhang et al. 2019, arXiv 1901.09321
  model:
    norm: shift
    residual: {kind: scaled, alpha: 1}
    feed_forward: {bias: false, shift: true}
    init: fixup

post_norm:
  summary: The norm comes after each residual sum, as in the first Transformer.
  paper: Vaswani et al. 2017, arXiv 1706.03762
  model: {residual: post_norm, final_norm: false}

sandwich_norm:
  summary: A norm before and after each sublayer.
  paper: Ding et al. 2021, arXiv 2105.13290
  model: {residual: sandwich}

deepnorm:
  summary: Post-norm, with a stream that is scaled up and weights that shrink with depth.
  paper: Wang et al. 2022, arXiv 2203.00555
  model:
    residual: {kind: post_norm, deep: true}
    final_norm: false
    init: deepnorm

dyt:
  summary: A tanh of trained steepness in place of each norm.
  paper: Zhu et al. 2025, arXiv 2503.10622
  model: {norm: dyt}
