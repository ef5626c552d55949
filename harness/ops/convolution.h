#ifndef HARNESS_OPS_CONVOLUTION_H_
#define HARNESS_OPS_CONVOLUTION_H_

#include <cstdint>

#include "harness/tensor/tensor.h"

// Depthwise convolutions along the length of x [batch, length, width]:
// y[t, c] = Σ_r weight · x[first + t + r, c]. Places outside x read zero.
namespace ablate {

// weights [taps, width] → [batch, count, width]
Tensor Convolve(const Tensor& x, const Tensor& weights, int64_t first, int64_t count);

// Each output position has its own weights [batch, count, groups, taps], and a group is a run of
// width / groups channels.
Tensor ConvolveDynamically(const Tensor& x, const Tensor& weights, int64_t first);

}  // namespace ablate

#endif  // HARNESS_OPS_CONVOLUTION_H_
