#ifndef HARNESS_KERNELS_SOFTMAX_H_
#define HARNESS_KERNELS_SOFTMAX_H_

#include <cstdint>

#include "harness/kernels/destination.h"

// All of these work along the rows of [rows, width].
namespace ablate::kernels {

// A row of minus infinities gives zeros. `y` may be `x`.
void Softmax(const float* x, int64_t rows, int64_t width, float* y);

// dx = y · (dy - Σ y · dy)
void SoftmaxBackward(const float* y, const float* dy, int64_t rows, int64_t width, Destination dx);

// y[row] = log Σ exp(x)
void LogSumExp(const float* x, int64_t rows, int64_t width, float* y);

// dx = dy[row] · exp(x - y[row])
void LogSumExpBackward(const float* x, const float* y, const float* dy, int64_t rows, int64_t width,
                       Destination dx);

}  // namespace ablate::kernels

#endif  // HARNESS_KERNELS_SOFTMAX_H_
