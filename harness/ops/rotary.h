#ifndef HARNESS_OPS_ROTARY_H_
#define HARNESS_OPS_ROTARY_H_

#include "harness/tensor/tensor.h"

namespace ablate {

// Rotates each pair (2m, 2m + 1) of x [batch, length, heads, width] by a constant angle. The tables
// [length, width] hold (cos, cos) and (-sin, sin) for each pair.
Tensor RotatePairs(const Tensor& x, const Array<float>& cosines, const Array<float>& sines);

}  // namespace ablate

#endif  // HARNESS_OPS_ROTARY_H_
