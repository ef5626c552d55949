#include "harness/ops/restride.h"

#include <algorithm>

#include "harness/ops/strided.h"
#include "harness/tensor/graph.h"
#include "harness/tensor/op.h"

namespace ablate {
namespace {

using strided::Over;
using strided::View;

// The numbers of x that `view`, which has steps and no data, sees from `start` on.
Tensor Read(const Tensor& x, const Shape& shape, const View& view, int64_t start) {
  if (shape.size() == x.size() && view.steps == Over(nullptr, shape).steps)
    return x.Reshaped(shape);
  const Op op("restride");
  const Tensor y = Tensor::Empty(shape);
  if (op.computes()) {
    strided::Copy(shape, {x.data() + start, view.steps}, Over(y.data(), shape), false);
  }
  return op.Result(y, {x}, [=, dx = x.gradient()](const float* dy) {
    strided::Copy(shape, Over(dy, shape), {dx.ForAdding() + start, view.steps}, true);
  });
}

}  // namespace

Tensor Permute(const Tensor& x, const std::vector<int>& order) {
  if (IsRecording()) return Record("permute", [&] { return Permute(x, order); }, x, order);
  const View from = Over(nullptr, x.shape());
  const int rank = x.shape().rank();
  CHECK_SHAPES(std::ssize(order) == rank, "permute of ", x.shape(), " needs ", rank, " axes");
  Shape shape;
  View view;
  for (const int axis : order) {
    CHECK_SHAPES(axis >= 0 && axis < rank && std::ranges::count(order, axis) == 1, "permute of ",
                 x.shape(), " needs each axis once");
    view.steps[shape.rank()] = from.steps[axis];
    shape = shape.Appended(x.dim(axis));
  }
  return Read(x, shape, view, 0);
}

Tensor Expand(const Tensor& x, const Shape& shape) {
  if (IsRecording()) return Record("expand", [&] { return Expand(x, shape); }, x, shape);
  CHECK_SHAPES(strided::Broadcast(x.shape(), shape, "expand") == shape, "cannot expand ", x.shape(),
               " to ", shape);
  return Read(x, shape, Over(nullptr, x.shape(), shape), 0);
}

Tensor Stride(const Tensor& x, int axis, int64_t first, int64_t step, int64_t count) {
  if (IsRecording()) {
    return Record(
        "stride", [&] { return Stride(x, axis, first, step, count); }, x, axis, first, step, count);
  }
  const auto [low, high] = std::minmax({first, first + step * (count - 1)});
  CHECK_SHAPES(count > 0 && low >= 0 && high < x.dim(axis), "places ", low, " to ", high,
               " are not along axis ", axis, " of ", x.shape());
  View view = Over(nullptr, x.shape());
  int64_t& along = view.steps[x.shape().Axis(axis)];
  const int64_t start = first * along;
  along *= count == 1 ? 0 : step;
  return Read(x, x.shape().With(axis, count), view, start);
}

}  // namespace ablate
