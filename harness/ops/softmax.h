#ifndef HARNESS_OPS_SOFTMAX_H_
#define HARNESS_OPS_SOFTMAX_H_

#include "harness/tensor/tensor.h"

// All of these work along the last axis.
namespace ablate {

// A row of minus infinities gives zeros.
Tensor Softmax(const Tensor& x);

// The axis stays, with size 1.
Tensor LogSumExp(const Tensor& x);

Tensor LogSoftmax(const Tensor& x);

}  // namespace ablate

#endif  // HARNESS_OPS_SOFTMAX_H_
