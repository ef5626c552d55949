#include "harness/ops/layout.h"

#include <algorithm>

#include "harness/ops/arithmetic.h"
#include "harness/ops/restride.h"
#include "harness/ops/strided.h"
#include "harness/tensor/graph.h"
#include "harness/tensor/op.h"

namespace ablate {
namespace {

using strided::Over;
using strided::View;

// The part of row-major `data` that starts at `begin` along `axis`.
View From(const float* data, const Shape& shape, int axis, int64_t begin) {
  return Over(data + begin * shape.SizeOf(shape.Axis(axis) + 1, shape.rank()), shape);
}

}  // namespace

Tensor SwapAxes(const Tensor& x, int first, int second) {
  if (IsRecording()) {
    return Record("swap_axes", [&] { return SwapAxes(x, first, second); }, x, first, second);
  }
  const Op op("swap_axes");
  const Shape from = x.shape();
  const Shape shape = from.With(first, from[second]).With(second, from[first]);
  const auto swapped = [=](const float* data) {
    View view = Over(data, from);
    std::swap(view.steps[from.Axis(first)], view.steps[from.Axis(second)]);
    return view;
  };
  const Tensor y = Tensor::Empty(shape);
  if (op.computes()) strided::Copy(shape, swapped(x.data()), Over(y.data(), shape), false);
  return op.Result(y, {x}, [=, dx = x.gradient()](const float* dy) {
    const auto [data, accumulate] = dx.ForWriting();
    strided::Copy(shape, Over(dy, shape), swapped(data), accumulate);
  });
}

Tensor Slice(const Tensor& x, int axis, int64_t begin, int64_t count) {
  if (IsRecording()) {
    return Record("slice", [&] { return Slice(x, axis, begin, count); }, x, axis, begin, count);
  }
  if (begin == 0 && count == x.dim(axis)) return x;
  const Op op("slice");
  const Shape from = x.shape();
  const Shape shape = from.With(axis, count);
  const int64_t first = std::max<int64_t>(begin, 0);
  const int64_t shared = std::min(begin + count, from[axis]) - first;
  Tensor y = shared < count ? Full(shape, 0) : Tensor::Empty(shape);
  if (shared <= 0) return y;
  const Shape overlap = from.With(axis, shared);
  if (op.computes()) {
    strided::Copy(overlap, From(x.data(), from, axis, first),
                  From(y.data(), shape, axis, first - begin), false);
  }
  return op.Result(y, {x}, [=, dx = x.gradient()](const float* dy) {
    strided::Copy(overlap, From(dy, shape, axis, first - begin),
                  From(dx.ForAdding(), from, axis, first), true);
  });
}

Tensor Concat(const Tensor& a, const Tensor& b, int axis) {
  if (!a) return b;
  if (IsRecording()) return Record("concat", [&] { return Concat(a, b, axis); }, a, b, axis);
  const Op op("concat");
  const Shape a_shape = a.shape();
  const Shape b_shape = b.shape();
  CHECK_SHAPES(a_shape.With(axis, 1) == b_shape.With(axis, 1), "concat of ", a_shape, " and ",
               b_shape, " along axis ", axis);
  const Shape shape = a_shape.With(axis, a_shape[axis] + b_shape[axis]);
  const Tensor y = Tensor::Empty(shape);
  if (op.computes()) {
    strided::Copy(a_shape, Over(a.data(), a_shape), From(y.data(), shape, axis, 0), false);
    strided::Copy(b_shape, Over(b.data(), b_shape), From(y.data(), shape, axis, a_shape[axis]),
                  false);
  }
  return op.Result(y, {a, b}, [=, da = a.gradient(), db = b.gradient()](const float* dy) {
    const auto pass_back = [&](const Gradient& gradient, const Shape& part, int64_t begin) {
      const auto [data, accumulate] = gradient.ForWriting();
      if (gradient) strided::Copy(part, From(dy, shape, axis, begin), Over(data, part), accumulate);
    };
    pass_back(da, a_shape, 0);
    pass_back(db, b_shape, a_shape[axis]);
  });
}

Tensor Lengthen(const Tensor& x, int64_t length) {
  if (IsRecording()) return Record("lengthen", [&] { return Lengthen(x, length); }, x, length);
  const int64_t own = x.dim(1);
  if (own >= length) return x;
  return Concat(x, Expand(Slice(x, 1, own - 1, 1), x.shape().With(1, length - own)), 1);
}

Tensor SplitHeads(const Tensor& x, int64_t heads) {
  CHECK_SHAPES(heads > 0 && x.dim(-1) % heads == 0, "cannot split ", x.shape(), " into ", heads,
               " heads");
  return x.Reshaped(x.shape().With(-1, heads).Appended(x.dim(-1) / heads));
}

Tensor MergeHeads(const Tensor& x) {
  return x.Reshaped(x.shape().Without(-1).With(-1, x.dim(-2) * x.dim(-1)));
}

}  // namespace ablate
