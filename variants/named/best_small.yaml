# The parts that tools/studies/add_winners.py chose. Most of the gain is that of larger tables, and fades with size.
best_small:
  summary: Our best decoder for its FLOPs at 40,000 parameters, which it multiplies by four.
  preset: true
  extends: vanilla+bigram_hash+deepseek_moe+tied_inputs+value_embedding+schedule_free+gated_attention
