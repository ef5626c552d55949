#ifndef HARNESS_KERNELS_ADAMW_H_
#define HARNESS_KERNELS_ADAMW_H_

#include <cstdint>

namespace ablate::kernels {

// Adds `other` to `gradient` unless it is null, and returns the result's sum of squares.
float MergeGradients(float* gradient, const float* other, int64_t size);

// One step's constants. With g the gradient:
//   m = β₁ m + (1 - β₁) g;  v = β₂ v + (1 - β₂) g²
//   value = keep · value - step_size · m / (√v · root_correction + ε)
struct AdamWStep {
  float beta1, beta2, epsilon, keep, step_size, root_correction;
};
void AdamW(const AdamWStep& step, const float* gradient, int64_t size, float* values, float* m,
           float* v);

}  // namespace ablate::kernels

#endif  // HARNESS_KERNELS_ADAMW_H_
