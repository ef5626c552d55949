# The counterparts of the fixtures. Hugging Face's models have no z-loss.
hf_t5:
  extends: t5
  model: {output: {z_loss: 0}}

# With room for every token, as the capacity in this release of transformers never drops one.
hf_switch:
  extends: hf_t5+switch
  model: {feed_forward: {capacity: 1000, jitter: 0, balance: 0.5}}

hf_deepseek_v3:
  extends: llama+mla+deepseek_moe
  model:
    embedding: {scaled: false}
    mixer: {rank: 7, query_rank: 9, rotary_width: 4}
    feed_forward: {experts: 4, share: 1/6}

hf_gpt_oss:
  extends: llama+gqa+attention_sink
  model:
    embedding: {scaled: false}
    mixer: {bias: true}
    by_layer: [{layers: 1, mixer: {window: 13}}]
