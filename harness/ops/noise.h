#ifndef HARNESS_OPS_NOISE_H_
#define HARNESS_OPS_NOISE_H_

#include <cstdint>

#include "base/random.h"
#include "harness/tensor/tensor.h"

namespace ablate {

// Random numbers for a tensor whose first axis is the batch. Each depends on its example and its
// place alone, so neither sharding nor padding changes it.
struct NoiseSource {
  Random random{0};
  int64_t first_row = 0;  // of this shard in the whole batch

  // For comparing with another engine: each draw is 1/2, and dropout scales but drops nothing.
  bool steady = false;
};

// A key for each place in `shape`.
Indices NoiseKeys(const Shape& shape, const NoiseSource& source);

// Uniform on [0, 1). `shape` has at least two axes.
Tensor UniformNoise(const Shape& shape, const NoiseSource& source);

// Zeroes each number with probability `rate`, and scales the rest to keep the mean.
Tensor Drop(const Tensor& x, double rate, const NoiseSource& source);

// The same if `training`, which an exported model then asks of itself.
Tensor DropIf(bool training, const Tensor& x, double rate, const NoiseSource& source);

}  // namespace ablate

#endif  // HARNESS_OPS_NOISE_H_
