#include "harness/ops/cache.h"

#include <algorithm>

#include "harness/tensor/op.h"

namespace ablate {

void WriteToCache(const Tensor& x, int64_t position, Tensor& cache) {
  const Op op("cache");
  const int64_t width = x.size() / x.dim(0) / x.dim(1);
  const auto copy = [&](const Tensor& from, int64_t count, const Tensor& to, int64_t at) {
    for (int64_t row = 0; op.computes() && row < x.dim(0); ++row) {
      std::copy_n(from.data() + row * from.dim(1) * width, count * width,
                  to.data() + (row * to.dim(1) + at) * width);
    }
  };
  if (!cache || position + x.dim(1) > cache.dim(1)) {
    const Tensor larger =
        Tensor::Empty(x.shape().With(1, std::max(2 * position, position + x.dim(1))));
    if (cache) copy(cache, position, larger, 0);
    cache = larger;
  }
  copy(x, x.dim(1), cache, position);
}

}  // namespace ablate
