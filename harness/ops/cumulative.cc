#include "harness/ops/cumulative.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "harness/tensor/graph.h"
#include "harness/tensor/op.h"

namespace ablate {
namespace {

// Adds the running sums of `from` to `to`. They are kept in double precision, as PyTorch's are.
void AddRunningSums(const Shape& shape, int axis, bool backwards, const float* from, float* to) {
  const int64_t length = shape[axis];
  const int64_t inner = shape.SizeOf(axis + 1, shape.rank());
  std::vector<double> sums(inner);
  for (int64_t outer = 0; outer < shape.SizeOf(0, axis); ++outer) {
    std::ranges::fill(sums, 0);
    for (int64_t t = 0; t < length; ++t) {
      const int64_t at = (outer * length + (backwards ? length - 1 - t : t)) * inner;
      for (int64_t i = 0; i < inner; ++i) to[at + i] += static_cast<float>(sums[i] += from[at + i]);
    }
  }
}

}  // namespace

Tensor CumulativeSum(const Tensor& x, int axis) {
  if (IsRecording())
    return Record("cumulative_sum", [&] { return CumulativeSum(x, axis); }, x, axis);
  const Op op("cumulative_sum");
  const Shape shape = x.shape();
  axis = shape.Axis(axis);
  const Tensor y = Tensor::Filled(shape, [&](std::span<float> sums) {
    std::ranges::fill(sums, 0.0F);
    AddRunningSums(shape, axis, false, x.data(), sums.data());
  });
  return op.Result(y, {x}, [=, dx = x.gradient()](const float* dy) {
    AddRunningSums(shape, axis, true, dy, dx.ForAdding());
  });
}

}  // namespace ablate
