#ifndef HARNESS_OPS_WEIGHTED_SUM_H_
#define HARNESS_OPS_WEIGHTED_SUM_H_

#include <vector>

#include "harness/tensor/tensor.h"

namespace ablate {

// Σ_i weights[..., i] · terms[i], for terms [..., width] and weights [..., count of terms].
Tensor WeightedSum(const std::vector<Tensor>& terms, const Tensor& weights);

}  // namespace ablate

#endif  // HARNESS_OPS_WEIGHTED_SUM_H_
