#ifndef HARNESS_KERNELS_BF16_H_
#define HARNESS_KERNELS_BF16_H_

#include <cstdint>

namespace ablate::kernels {

// To the nearest bf16, ties to even, kept as floats. `to` may be `from`.
void RoundToBf16(const float* from, int64_t count, float* to);

}  // namespace ablate::kernels

#endif  // HARNESS_KERNELS_BF16_H_
