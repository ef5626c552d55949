qk_norm:
  summary: RMSNorm on each head's queries and keys.
  paper: Dehghani et al. 2023, arXiv 2302.05442
  model:
    mixer: {qk_norm: true}
    cross_attention: {qk_norm: true}

gqa:
  summary: Each pair of heads shares its keys and values.
  paper: Ainslie et al. 2023, arXiv 2305.13245
  model:
    mixer: {kv_heads: 1/2}
    cross_attention: {kv_heads: 1/2}

mqa:
  summary: All heads share one head of keys and values.
  paper: Shazeer 2019, arXiv 1911.02150
  model:
    mixer: {kv_heads: 1}
    cross_attention: {kv_heads: 1}

sliding_window:
  summary: Self-attention reaches a quarter of the longest length, and at most 128 positions.
  paper: Beltagy et al. 2020, arXiv 2004.05150
  model: {mixer: {window: 1/4}}

soft_capping:
  summary: A tanh bounds attention's scores by 50 and the output logits by 30.
  paper: Gemma Team 2024, arXiv 2408.00118
  model:
    mixer: {soft_cap: 50}
    cross_attention: {soft_cap: 50}
    output: {soft_cap: 30}

talking_heads:
  summary: Trained matrices mix the heads before and after the softmax.
  paper: Shazeer et al. 2020, arXiv 2003.02436
  model:
    mixer: {talking_heads: true}
    cross_attention: {talking_heads: true}

value_residual:
  summary: Each layer's values are averaged with the first layer's.
  paper: Zhou et al. 2024, arXiv 2410.17897
  model: {mixer: {value_residual: true}}

differential_attention:
  summary: Each pair of heads subtracts one attention map from the other.
  paper: Ye et al. 2024, arXiv 2410.05258
  model: {mixer: differential_attention}

# It has no scores for a relative bias, so its fair control is `sinusoidal`.
linear_attention:
  summary: Self-attention without a softmax, linear in the length, with sinusoidal positions.
  paper: Katharopoulos et al. 2020, arXiv 2006.16236
  model: {mixer: linear_attention, position: sinusoidal}
