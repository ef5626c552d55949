factorized_embedding:
  summary: The input table is factorized through a sixth of the width; the output has its own.
  paper: Lan et al. 2020, arXiv 1909.11942
  model: {embedding: {share: 1/6, tie_output: false}}

factorized_shared_embedding:
  summary: One table for inputs and output, factorized through a sixth of the width.
  paper: Lan et al. 2020, arXiv 1909.11942
  model: {embedding: {share: 1/6, tie_output: true}}

tied_inputs:
  summary: The inputs share a table, and the output has its own.
  paper: Press and Wolf 2017, arXiv 1608.05859
  model: {embedding: {tie_inputs: true, tie_output: false}}

tied_decoder:
  summary: The decoder's input and output share a table, and the encoder has its own.
  paper: Press and Wolf 2017, arXiv 1608.05859
  model: {embedding: {tie_inputs: false, tie_output: true}}

untied_embeddings:
  summary: Each input and the output have their own table.
  paper: Press and Wolf 2017, arXiv 1608.05859
  model: {embedding: {tie_inputs: false, tie_output: false}}

adaptive_input:
  summary: Rarer tokens have narrower vectors.
  paper: Baevski and Auli 2019, arXiv 1809.10853
  model: {embedding: adaptive}
