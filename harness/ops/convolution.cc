#include "harness/ops/convolution.h"

#include "harness/kernels/convolution.h"
#include "harness/tensor/graph.h"
#include "harness/tensor/op.h"

namespace ablate {

Tensor Convolve(const Tensor& x, const Tensor& weights, int64_t first, int64_t count) {
  if (IsRecording()) {
    return Record(
        "convolve", [&] { return Convolve(x, weights, first, count); }, x, weights, first, count);
  }
  CHECK_SHAPES(x.shape().rank() == 3 && weights.shape().rank() == 2 && weights.dim(1) == x.dim(2),
               "convolution of ", x.shape(), " with ", weights.shape());
  const Op op("convolution", 2.0 * x.dim(0) * count * weights.size());
  const kernels::Convolution problem = {x.dim(0),       x.dim(1), count,    x.dim(2),
                                        weights.dim(0), first,    x.data(), weights.data()};
  const Tensor y = Tensor::Empty(x.shape().With(1, count));
  if (op.computes()) kernels::Convolve(problem, y.data());
  return op.Result(y, {x, weights}, [=](const float* dy) {
    kernels::ConvolveBackward(problem, dy, x.gradient().ForWriting(),
                              weights.gradient().ForAdding());
  });
}

Tensor ConvolveDynamically(const Tensor& x, const Tensor& weights, int64_t first) {
  if (IsRecording()) {
    return Record(
        "convolve_dynamically", [&] { return ConvolveDynamically(x, weights, first); }, x, weights,
        first);
  }
  CHECK_SHAPES(x.shape().rank() == 3 && weights.shape().rank() == 4 && weights.dim(0) == x.dim(0) &&
                   x.dim(2) % weights.dim(2) == 0,
               "dynamic convolution of ", x.shape(), " with ", weights.shape());
  const Shape shape = x.shape().With(1, weights.dim(1));
  const Op op("dynamic_convolution", 2.0 * shape.size() * weights.dim(3));
  const kernels::Convolution problem = {x.dim(0),       x.dim(1), shape[1], x.dim(2),
                                        weights.dim(3), first,    x.data(), weights.data()};
  const Tensor y = Tensor::Empty(shape);
  if (op.computes()) kernels::ConvolveDynamically(problem, weights.dim(2), y.data());
  return op.Result(y, {x, weights}, [=](const float* dy) {
    kernels::ConvolveDynamicallyBackward(problem, weights.dim(2), dy, x.gradient().ForWriting(),
                                         weights.gradient().ForAdding());
  });
}

}  // namespace ablate
