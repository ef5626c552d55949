#ifndef HARNESS_OPS_NORM_H_
#define HARNESS_OPS_NORM_H_

#include "harness/tensor/tensor.h"

namespace ablate {

// gain · (x - mean) / √(variance + epsilon) + bias, along the last axis. `gain` and `bias` may be
// absent.
Tensor LayerNormalize(const Tensor& x, const Tensor& gain, const Tensor& bias, double epsilon);

// gain · x / √(mean(x²) + epsilon), likewise.
Tensor RmsNormalize(const Tensor& x, const Tensor& gain, double epsilon);

}  // namespace ablate

#endif  // HARNESS_OPS_NORM_H_
