# The parts that results/published/best_small chose.
best_small:
  summary: Our best decoder for its FLOPs at 40,000 parameters, which it multiplies by four.
  preset: true
  extends: vanilla+bigram_hash+deepseek_moe+tied_inputs+value_embedding+schedule_free+gated_attention
