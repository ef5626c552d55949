#ifndef HARNESS_KERNELS_NORM_H_
#define HARNESS_KERNELS_NORM_H_

#include <cstdint>

#include "harness/kernels/destination.h"

namespace ablate::kernels {

// y = gain · (x - mean) / √(variance + epsilon) + bias over each row; without `center` the mean
// is taken as 0 (RMSNorm). oneDNN 3.13's RMSNorm gradient is wrong, hence our own.
struct Normalization {
  int64_t rows = 0;
  int64_t width = 0;
  bool center = true;
  float epsilon = 0;
  const float* x = nullptr;
  const float* gain = nullptr;  // optional
  float* moments = nullptr;     // [rows, 2]: mean and 1 / deviation, kept for the gradient
};

// `bias` is optional.
void Normalize(const Normalization& norm, const float* bias, float* y);

// Adds to `dgain` and `dbias`, which are optional.
void NormalizeBackward(const Normalization& norm, const float* dy, Destination dx, float* dgain,
                       float* dbias);

}  // namespace ablate::kernels

#endif  // HARNESS_KERNELS_NORM_H_
