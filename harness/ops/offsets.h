#ifndef HARNESS_OPS_OFFSETS_H_
#define HARNESS_OPS_OFFSETS_H_

#include <cstdint>

#include "harness/tensor/tensor.h"

// Between a number for each key and a number for each clipped offset of a key from its query.
// Query i and key j have column clamp(j - i + shift, 0, offsets - 1). Each op is the other's
// derivative.
namespace ablate {

// x [..., queries, offsets] → [..., queries, keys]: each key reads its column.
Tensor SpreadOverKeys(const Tensor& x, int64_t keys, int64_t shift);

// x [..., queries, keys] → [..., queries, offsets]: each column sums its keys.
Tensor SumByOffset(const Tensor& x, int64_t offsets, int64_t shift);

}  // namespace ablate

#endif  // HARNESS_OPS_OFFSETS_H_
