#ifndef HARNESS_KERNELS_BF16_H_
#define HARNESS_KERNELS_BF16_H_

#include <cstdint>

namespace ablate::kernels {

// The upper half of a float's bits.
enum class Bf16 : uint16_t {};

// To the nearest bf16, ties to even, kept as floats. `to` may be `from`.
void RoundToBf16(const float* from, int64_t count, float* to);

// Rounds likewise. Only where HasBf16Products(); `to` has room for an even count.
void ConvertToBf16(const float* from, int64_t count, Bf16* to);
// The same for each row. In `to`, a row of odd length is followed by a zero.
void ConvertRowsToBf16(const float* from, int64_t stride, int64_t rows, int64_t columns, Bf16* to);

}  // namespace ablate::kernels

#endif  // HARNESS_KERNELS_BF16_H_
