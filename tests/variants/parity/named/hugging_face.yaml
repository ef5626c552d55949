# The counterparts of the fixtures. Hugging Face's models have no z-loss.
hf_t5:
  extends: t5
  model: {output: {z_loss: 0}}

# With room for every token, as the capacity in this release of transformers never drops one.
hf_switch:
  extends: hf_t5+switch
  model: {feed_forward: {capacity: 1000, jitter: 0, balance: 0.5}}
