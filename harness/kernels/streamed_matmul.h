#ifndef HARNESS_KERNELS_STREAMED_MATMUL_H_
#define HARNESS_KERNELS_STREAMED_MATMUL_H_

#include <cstdint>

#include "harness/kernels/matmul.h"

namespace ablate::kernels {

inline constexpr int64_t kMaxStreamedRows = 16;

// For a few rows of an `a` that is not transposed. It reads `b` once, in the order of its memory
// and with no packing. The bits depend neither on `threads` nor on the other rows. Under bf16
// it rounds `b` as it reads it, and `a` must be rounded already.
void StreamedMatMul(const Product& product, int threads);

}  // namespace ablate::kernels

#endif  // HARNESS_KERNELS_STREAMED_MATMUL_H_
