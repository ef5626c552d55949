// An activation with an op of its own.

#include <cmath>

#include "harness/model/component.h"
#include "harness/tensor/op.h"

namespace ablate {
namespace {

Tensor Sine(const Tensor& x) {
  const Op op("sine");
  const Tensor y = Tensor::Empty(x.shape());
  if (op.computes()) {
    for (int64_t i = 0; i < x.size(); ++i) y.data()[i] = std::sin(x.data()[i]);
  }
  return op.Result(y, {x}, [x](const float* dy) {
    float* dx = x.gradient().ForAdding();
    for (int64_t i = 0; i < x.size(); ++i) dx[i] += dy[i] * std::cos(x.data()[i]);
  });
}

class Snake final : public Activation {
 public:
  Snake(const Site&, const Options&) {}

  Tensor Forward(const Tensor& x) const override {
    const Tensor sine = Sine(x);
    return x + sine * sine;
  }
};

const bool kRegistered = Register<Snake>({.name = "snake", .summary = "x + sin²(x)"});

}  // namespace
}  // namespace ablate
