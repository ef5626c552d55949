#ifndef HARNESS_KERNELS_LINEAR_ATTENTION_H_
#define HARNESS_KERNELS_LINEAR_ATTENTION_H_

#include <cstdint>

#include "harness/kernels/destination.h"

namespace ablate::kernels {

// y_i = Σ_j (q_i · k_j) v_j over j ≤ i, or over j ≥ i if `reversed`.
struct LinearAttentionProblem {
  int64_t batch, length, heads, key_width, value_width;
  bool reversed;
  const float* q;  // [batch, length, heads, key_width]
  const float* k;  // likewise
  const float* v;  // [batch, length, heads, value_width]
  Destination y;   // likewise
};

void LinearAttention(const LinearAttentionProblem& problem);

}  // namespace ablate::kernels

#endif  // HARNESS_KERNELS_LINEAR_ATTENTION_H_
