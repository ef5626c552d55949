#ifndef HARNESS_KERNELS_PACKED_MATMUL_H_
#define HARNESS_KERNELS_PACKED_MATMUL_H_

#include "harness/kernels/matmul.h"

namespace ablate::kernels {

// An fp32 product whose sizes are at least 1, for which b is first packed into panels.
void PackedMatMul(const Product& product);

}  // namespace ablate::kernels

#endif  // HARNESS_KERNELS_PACKED_MATMUL_H_
