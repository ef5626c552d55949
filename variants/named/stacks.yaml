block_sharing:
  summary: All layers of a stack have the same weights.
  paper: Lan et al. 2020, arXiv 1909.11942
  model: {stack: {shared: both}}

block_sharing_factorized:
  summary: Shared blocks and a factorized input table.
  paper: Lan et al. 2020, arXiv 1909.11942
  model:
    stack: {shared: both}
    embedding: {share: 1/6, tie_output: false}

block_sharing_factorized_shared:
  summary: Shared blocks and one factorized table for inputs and output.
  paper: Lan et al. 2020, arXiv 1909.11942
  model:
    stack: {shared: both}
    embedding: {share: 1/6, tie_output: true}

encoder_block_sharing:
  summary: The encoder's layers have the same weights.
  paper: Lan et al. 2020, arXiv 1909.11942
  model: {stack: {shared: encoder}}

decoder_block_sharing:
  summary: The decoder's layers have the same weights.
  paper: Lan et al. 2020, arXiv 1909.11942
  model: {stack: {shared: decoder}}

transparent_attention:
  summary: Each decoder layer attends to its own mixture of the encoder's layers.
  paper: Bapna et al. 2018, arXiv 1808.07561
  model: {stack: transparent}

universal:
  summary: One block, repeated up to twice as often; each token learns when to halt.
  paper: Dehghani et al. 2019, arXiv 1807.03819
  model: {stack: universal}

funnel:
  summary: The encoder halves its sequence between stages.
  paper: Dai et al. 2020, arXiv 2006.03236
  model: {stack: funnel}
