#ifndef HARNESS_KERNELS_CONVOLUTION_H_
#define HARNESS_KERNELS_CONVOLUTION_H_

#include <cstdint>

#include "harness/kernels/destination.h"

namespace ablate::kernels {

// y[t, c] = Σ_r w · x[first + t + r, c], for r below `taps`. Places outside x read zero.
struct Convolution {
  int64_t batch, inputs, outputs, width, taps, first;
  const float* x;  // [batch, inputs, width]
  const float* w;
};

// w: [taps, width]. y: [batch, outputs, width].
void Convolve(const Convolution& problem, float* y);

// `dw` is added to. Each gradient is optional.
void ConvolveBackward(const Convolution& problem, const float* dy, Destination dx, float* dw);

// w: [batch, outputs, groups, taps], each for a run of width / groups channels.
void ConvolveDynamically(const Convolution& problem, int64_t groups, float* y);
void ConvolveDynamicallyBackward(const Convolution& problem, int64_t groups, const float* dy,
                                 Destination dx, float* dw);

}  // namespace ablate::kernels

#endif  // HARNESS_KERNELS_CONVOLUTION_H_
