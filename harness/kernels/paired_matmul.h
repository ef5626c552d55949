#ifndef HARNESS_KERNELS_PAIRED_MATMUL_H_
#define HARNESS_KERNELS_PAIRED_MATMUL_H_

#include "harness/kernels/matmul.h"

namespace ablate::kernels {

// A product of two matrices that are in bf16 already, only where HasBf16Products(). Unless it is
// transposed, each row of `a` starts a pair, and one of odd length ends with a zero.
void PairedMatMul(const Product& product);

}  // namespace ablate::kernels

#endif  // HARNESS_KERNELS_PAIRED_MATMUL_H_
