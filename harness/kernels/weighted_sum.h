#ifndef HARNESS_KERNELS_WEIGHTED_SUM_H_
#define HARNESS_KERNELS_WEIGHTED_SUM_H_

#include <cstdint>
#include <span>

#include "harness/kernels/destination.h"

namespace ablate::kernels {

// y[row] = Σ_i weights[row, i] · terms[i][row], over rows of `width`.
struct WeightedSum {
  int64_t rows, width;
  std::span<const float* const> terms;
  const float* weights;
};

void SumTerms(const WeightedSum& sum, float* y);

// For term i. Adds to `dweights`, which is optional.
void SumTermsBackward(const WeightedSum& sum, int64_t i, const float* dy, Destination dterm,
                      float* dweights);

}  // namespace ablate::kernels

#endif  // HARNESS_KERNELS_WEIGHTED_SUM_H_
