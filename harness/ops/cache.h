#ifndef HARNESS_OPS_CACHE_H_
#define HARNESS_OPS_CACHE_H_

#include <cstdint>

#include "harness/tensor/tensor.h"

namespace ablate {

// For decoding: writes x [batch, count, ...] at `position` of `cache` [batch, capacity, ...], in
// place. A cache that is absent or full is first replaced by one twice as large. What lies beyond
// the positions written is undefined, and no gradient passes.
void WriteToCache(const Tensor& x, int64_t position, Tensor& cache);

}  // namespace ablate

#endif  // HARNESS_OPS_CACHE_H_
