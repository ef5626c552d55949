// The activations that are a fixed function of one number.

#include "harness/model/component.h"

namespace ablate {
namespace {

template <Function kFunction>
class Fixed final : public Activation {
 public:
  Fixed(const Site&, const Options&) {}
  Tensor Forward(const Tensor& x) const override { return Apply(kFunction, x); }
};

// λ x above 0, else λ α (eˣ - 1) (Klambauer et al. 2017).
class Selu final : public Activation {
 public:
  Selu(const Site&, const Options&) {}

  Tensor Forward(const Tensor& x) const override {
    constexpr double kLambda = 1.0507009873554805;
    constexpr double kAlpha = 1.6732632423543772;
    return Apply(Function::kElu, x) * (Above(x, 0) * (kLambda * (1 - kAlpha)) + kLambda * kAlpha);
  }
};

class Identity final : public Activation {
 public:
  Identity(const Site&, const Options&) {}
  Tensor Forward(const Tensor& x) const override { return x; }
};

template <Function kFunction>
bool RegisterFixed(std::string_view name, std::string_view summary) {
  return Register<Fixed<kFunction>>({.name = name, .summary = summary});
}

const bool kRegistered =
    RegisterFixed<Function::kRelu>("relu", "max(x, 0)") &&
    RegisterFixed<Function::kSquaredRelu>("squared_relu", "max(x, 0)²") &&
    RegisterFixed<Function::kGeluTanh>("gelu", "x Φ(x), in its tanh approximation") &&
    RegisterFixed<Function::kGeluErf>("exact_gelu", "x Φ(x)") &&
    RegisterFixed<Function::kSwish>("swish", "x σ(x)") &&
    RegisterFixed<Function::kElu>("elu", "x above 0, else eˣ - 1") &&
    RegisterFixed<Function::kSigmoid>("sigmoid", "σ(x) = 1 / (1 + e⁻ˣ)") &&
    RegisterFixed<Function::kSoftplus>("softplus", "log(1 + eˣ)") &&
    Register<Selu>({.name = "selu", .summary = "1.0507 x above 0, else 1.7581 (eˣ - 1)"}) &&
    Register<Identity>({.name = "identity", .summary = "x"});

}  // namespace
}  // namespace ablate
