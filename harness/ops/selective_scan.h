#ifndef HARNESS_OPS_SELECTIVE_SCAN_H_
#define HARNESS_OPS_SELECTIVE_SCAN_H_

#include "harness/ops/scan_order.h"
#include "harness/tensor/tensor.h"

namespace ablate {

struct SelectiveScanInputs {
  Tensor u, delta;  // [batch, length, channels]
  Tensor a;         // [states, channels]; Δ · a is at most 0
  Tensor b, c;      // [batch, length, states]
};

// Mamba's recurrence. For each channel and state, h = exp(Δ a) h + Δ u b, and y = Σ c h over the
// states. Gives the shape of u. The order's state is [batch, states, channels].
Tensor SelectiveScan(const SelectiveScanInputs& in, const ScanOrder& order = {});

}  // namespace ablate

#endif  // HARNESS_OPS_SELECTIVE_SCAN_H_
