// Mish (Misra 2019): x · tanh(softplus(x)).

#include "harness/model/component.h"

namespace ablate {
namespace {

class Mish final : public Activation {
 public:
  Mish(const Site&, const Options&) {}

  Tensor Forward(const Tensor& x) const override {
    return x * Apply(Function::kTanh, Apply(Function::kSoftplus, x));
  }
};

const bool kRegistered = Register<Mish>({.name = "mish", .summary = "x tanh(softplus(x))"});

}  // namespace
}  // namespace ablate
