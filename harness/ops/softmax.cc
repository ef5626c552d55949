#include "harness/ops/softmax.h"

#include "harness/kernels/softmax.h"
#include "harness/ops/arithmetic.h"
#include "harness/tensor/graph.h"
#include "harness/tensor/op.h"

namespace ablate {

Tensor Softmax(const Tensor& x) {
  if (IsRecording()) return Record("softmax", [&] { return Softmax(x); }, x);
  const Op op("softmax");
  const Tensor y = Tensor::Empty(x.shape());
  if (op.computes()) kernels::Softmax(x.data(), x.shape().rows(), x.dim(-1), y.data());
  return op.Result(y, {x}, [y, dx = x.gradient()](const float* dy) {
    kernels::SoftmaxBackward(y.data(), dy, y.shape().rows(), y.dim(-1), dx.ForWriting());
  });
}

Tensor LogSumExp(const Tensor& x) {
  if (IsRecording()) return Record("log_sum_exp", [&] { return LogSumExp(x); }, x);
  const Op op("log_sum_exp");
  const Tensor y = Tensor::Empty(x.shape().With(-1, 1));
  if (op.computes()) kernels::LogSumExp(x.data(), y.size(), x.dim(-1), y.data());
  return op.Result(y, {x}, [x, y](const float* dy) {
    kernels::LogSumExpBackward(x.data(), y.data(), dy, y.size(), x.dim(-1),
                               x.gradient().ForWriting());
  });
}

Tensor LogSoftmax(const Tensor& x) { return x - LogSumExp(x); }

}  // namespace ablate
