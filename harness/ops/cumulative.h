#ifndef HARNESS_OPS_CUMULATIVE_H_
#define HARNESS_OPS_CUMULATIVE_H_

#include "harness/tensor/tensor.h"

namespace ablate {

// Along `axis`, each place gets the sum of those up to and including it.
Tensor CumulativeSum(const Tensor& x, int axis);

}  // namespace ablate

#endif  // HARNESS_OPS_CUMULATIVE_H_
