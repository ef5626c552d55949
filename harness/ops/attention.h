#ifndef HARNESS_OPS_ATTENTION_H_
#define HARNESS_OPS_ATTENTION_H_

#include "harness/kernels/attention.h"
#include "harness/ops/noise.h"
#include "harness/tensor/tensor.h"

namespace ablate {

// Optional terms that the fused kernel takes, besides a bias by offset.
struct ScoreTerms {
  Tensor sinks;   // [heads]: one more score in each softmax, whose key has no value
  Tensor levels;  // [batch, heads, keys]: adds the level at the query's position less the key's
};

// What stands between attention's scores and its softmax.
struct AttentionMask {
  Indices key_lengths;  // [batch]
  Visibility visibility;
  Tensor bias;  // optional [heads, queries + keys - 1], at key - query + queries - 1
  ScoreTerms terms;
};

struct AttentionOptions {
  double scale = 1;
  double soft_cap = 0;  // if above 0, a score s becomes cap · tanh(s / cap) before the bias
  double dropout = 0;   // on the weights; the same draws as Drop makes on AttentionWeights
  NoiseSource noise;
};

// softmax(scale · q kᵀ + bias) v over the visible keys, in memory linear in the length.
//   q: [batch, queries, heads, width]
//   k: [batch, keys, key_heads, width], where key_heads divides heads
//   v: [batch, keys, key_heads, value_width]
//   result: [batch, queries, heads, value_width]
Tensor Attend(const Tensor& q, const Tensor& k, const Tensor& v, const AttentionMask& mask,
              const AttentionOptions& options);

// The masked softmax alone, for variants that need the whole matrix.
// scores [batch or 1, heads, queries, keys] → weights [batch, heads, queries, keys].
Tensor AttentionWeights(const Tensor& scores, const AttentionMask& mask);

// What that takes the softmax of, sinks aside: minus infinity where a key is hidden.
Tensor MaskedScores(const Tensor& scores, const AttentionMask& mask);

}  // namespace ablate

#endif  // HARNESS_OPS_ATTENTION_H_
