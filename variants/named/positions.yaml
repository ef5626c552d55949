no_position:
  summary: No position signal at all.
  paper: Haviv et al. 2022, arXiv 2203.16634
  model: {position: none}

sinusoidal:
  summary: Fixed sinusoids added to the input.
  paper: Vaswani et al. 2017, arXiv 1706.03762
  model: {position: sinusoidal}

sinusoidal_scalar:
  summary: A control. One sinusoid added to every channel, which LayerNorm's mean removes.
  model: {position: {kind: sinusoidal, scalar: true}}

sinusoidal_multiplied:
  summary: A control. The sinusoids multiply the input.
  model: {position: {kind: sinusoidal, multiply: true}}

learned_position:
  summary: A trained vector for each position, added to the input.
  paper: Gehring et al. 2017, arXiv 1705.03122
  model: {position: learned}

relative_bias_per_layer:
  summary: Each layer has its own table of relative biases.
  paper: Raffel et al. 2020, arXiv 1910.10683
  model: {position: {kind: relative_bias, shared: false}}

unscaled_bias:
  summary: The relative bias as T5 has it, without the baseline's factor of √width.
  paper: Raffel et al. 2020, arXiv 1910.10683
  model: {position: {kind: relative_bias, scaled: false}}

shaw:
  summary: Trained vectors for each distance are added to keys and values.
  paper: Shaw et al. 2018, arXiv 1803.02155
  model: {position: shaw}

rope:
  summary: Queries and keys are rotated by their position.
  paper: Su et al. 2021, arXiv 2104.09864
  model: {position: rope}

alibi:
  summary: Attention scores fall linearly with distance.
  paper: Press et al. 2022, arXiv 2108.12409
  model: {position: alibi}
