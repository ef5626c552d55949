#include "harness/ops/norm.h"

#include "harness/kernels/norm.h"
#include "harness/tensor/graph.h"
#include "harness/tensor/op.h"

namespace ablate {
namespace {

Tensor Normalize(const Tensor& x, const Tensor& gain, const Tensor& bias, bool center,
                 float epsilon) {
  const int64_t width = x.dim(-1);
  CHECK_SHAPES((!gain || gain.size() == width) && (!bias || bias.size() == width), "norm of ",
               x.shape(), " with gain ", gain.shape(), " and bias ", bias.shape());
  const Op op("norm");
  const Tensor moments = Tensor::Empty(x.shape().With(-1, 2));
  const auto problem = [=] {
    return kernels::Normalization{x.shape().rows(), width,       center,        epsilon,
                                  x.data(),         gain.data(), moments.data()};
  };
  const Tensor y = Tensor::Empty(x.shape());
  if (op.computes()) kernels::Normalize(problem(), bias.data(), y.data());
  return op.Result(y, {x, gain, bias}, [=](const float* dy) {
    kernels::NormalizeBackward(problem(), dy, x.gradient().ForWriting(),
                               gain.gradient().ForAdding(), bias.gradient().ForAdding());
  });
}

}  // namespace

Tensor LayerNormalize(const Tensor& x, const Tensor& gain, const Tensor& bias, double epsilon) {
  if (IsRecording()) {
    return Record(
        "layer_norm", [&] { return LayerNormalize(x, gain, bias, epsilon); }, x, x.dim(-1), gain,
        bias, epsilon);
  }
  return Normalize(x, gain, bias, true, epsilon);
}

Tensor RmsNormalize(const Tensor& x, const Tensor& gain, double epsilon) {
  if (IsRecording()) {
    return Record(
        "rms_norm", [&] { return RmsNormalize(x, gain, epsilon); }, x, x.dim(-1), gain, epsilon);
  }
  return Normalize(x, gain, {}, false, epsilon);
}

}  // namespace ablate
