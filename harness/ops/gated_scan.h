#ifndef HARNESS_OPS_GATED_SCAN_H_
#define HARNESS_OPS_GATED_SCAN_H_

#include "harness/ops/scan_order.h"
#include "harness/tensor/tensor.h"

namespace ablate {

// A token may take several steps, each with its own k, v and β. A run of heads may share q and k.
struct GatedScanInputs {
  Tensor q;          // [batch, length, key_heads, key_width]
  Tensor k;          // [batch, length · steps, key_heads, key_width]
  Tensor v;          // [batch, length · steps, heads, value_width]
  Tensor log_decay;  // [batch, length, heads, 1 or key_width], at most 0; optional
  Tensor beta;       // [batch, length · steps, heads]; optional
  double scale = 1;
};

// Each head has a state S [key_width, value_width]. At each token:
//   S = diag(exp(log_decay)) S
//   for each step, S += k vᵀ or, given β, the delta rule: S += β k (v - Sᵀ k)ᵀ
//   y = scale · Sᵀ q
// Gives [batch, length, heads, value_width], in time and memory linear in the length. The order's
// state is [batch, heads, key_width, value_width].
Tensor GatedScan(const GatedScanInputs& in, const ScanOrder& order = {});

}  // namespace ablate

#endif  // HARNESS_OPS_GATED_SCAN_H_
