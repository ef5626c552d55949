#ifndef HARNESS_KERNELS_ATTENTION_H_
#define HARNESS_KERNELS_ATTENTION_H_

#include <algorithm>
#include <cstdint>

#include "harness/kernels/destination.h"

namespace ablate {

// Which keys a query sees, padding aside.
struct Visibility {
  bool causal = false;
  int64_t window = 0;  // if above 0, only keys fewer than this many positions away
  int64_t offset = 0;  // the first query's position; the first key's is 0

  // Query `query` sees the keys from FirstKey up to, but not including, EndKey.
  int64_t FirstKey(int64_t query) const {
    return window > 0 ? std::max<int64_t>(0, query + offset - window + 1) : 0;
  }
  int64_t EndKey(int64_t query, int64_t keys) const {
    if (causal) return std::min(keys, query + offset + 1);
    return window > 0 ? std::min(keys, query + offset + window) : keys;
  }
};

namespace kernels {

// y = dropout(softmax(cap(scale · q kᵀ) + bias)) v, in tiles. Head h reads key head
// h / (heads / key_heads). A query that sees no key gives zeros.
struct AttentionProblem {
  int64_t batch, queries, keys, heads, key_heads, key_width, value_width;
  Visibility visibility;
  float scale, soft_cap, dropout;
  const int32_t* key_lengths;   // [batch]
  const int32_t* dropout_keys;  // [batch, heads, queries], with dropout
  const float* q;               // [batch, queries, heads, key_width]
  const float* k;               // [batch, keys, key_heads, key_width]
  const float* v;               // [batch, keys, key_heads, value_width]
  const float* bias;    // optional [heads, queries + keys - 1], at key - query + queries - 1
  float* y;             // [batch, queries, heads, value_width]
  float* log_totals;    // [batch, heads, queries]: each softmax's log-sum-exp
  const float* sinks;   // optional [heads]; see ScoreTerms
  const float* levels;  // optional [batch, heads, keys]
};

void Attention(const AttentionProblem& problem);

// All but `dq` are added to. Each is optional.
struct AttentionGradients {
  Destination dq;
  float* dk;
  float* dv;
  float* dbias;
  float* dsinks;
  float* dlevels;
};

void AttentionBackward(const AttentionProblem& problem, const float* dy,
                       const AttentionGradients& gradients);

}  // namespace kernels
}  // namespace ablate

#endif  // HARNESS_KERNELS_ATTENTION_H_
