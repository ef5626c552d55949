#ifndef HARNESS_OPS_LINEAR_ATTENTION_H_
#define HARNESS_OPS_LINEAR_ATTENTION_H_

#include "harness/tensor/tensor.h"

namespace ablate {

// y_i = Σ_j (q_i · k_j) v_j over j ≤ i, in time and memory linear in the length.
//   q, k: [batch, length, heads, width]
//   v, result: [batch, length, heads, value_width]
Tensor AttendLinearly(const Tensor& q, const Tensor& k, const Tensor& v);

}  // namespace ablate

#endif  // HARNESS_OPS_LINEAR_ATTENTION_H_
