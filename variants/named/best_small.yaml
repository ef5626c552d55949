# What tools/studies/add_winners.py kept: see results/published/best_small.
best_small:
  summary: Our best decoder for its FLOPs at 40,000 parameters, which it multiplies by four.
  preset: true
  added_later: true
  extends: vanilla+bigram_hash+deepseek_moe+tied_inputs+value_embedding+schedule_free+gated_attention+product_key_memory
