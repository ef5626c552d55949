#include "harness/model/mup.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "harness/model/slots.h"
#include "harness/ops/lazy.h"

namespace ablate {
namespace {

class ScaledResidual final : public Residual {
 public:
  ScaledResidual(std::unique_ptr<Component> residual, double factor)
      : residual_(std::move(residual)), factor_(factor) {}

  Tensor Forward(const Tensor& x, Branch branch, Context& context) const override {
    const Tensor y = static_cast<const Residual&>(*residual_).Forward(x, branch, context);
    return (Lazy(x) + (Lazy(y) - Lazy(x)) * Lazy(factor_)).Evaluate();
  }

 private:
  std::unique_ptr<Component> residual_;
  double factor_;
};

int64_t FanIn(const ParameterStore::Entry& tensor) {
  const ParameterRole role = tensor.role();
  const bool is_matrix = role == ParameterRole::kHidden || role == ParameterRole::kOther;
  return is_matrix && tensor.shape.rank() >= 2 ? tensor.shape[-2] : 1;
}

}  // namespace

ModelConfig Widened(ModelConfig config, double factor) {
  for (int64_t* size : {&config.width, &config.heads, &config.ffn_width}) {
    *size = std::max<int64_t>(1, std::llround(static_cast<double>(*size) * factor));
  }
  return config;
}

void ScaleForWidth(const ModelConfig& config, const ParameterStore& doubled,
                   ParameterStore& parameters) {
  // From what doubling the width does to a number: its ratio to its value at the base width.
  const auto over_base = [&](double own, double at_double) {
    return own == 0 ? 1 : std::pow(config.WidthRatio(), std::log2(at_double / own));
  };
  parameters.Rescale([&](ParameterStore::Entry& tensor) {
    tensor.epsilon_factor = 1 / (config.WidthRatio() * config.DepthRatio());
    const auto twin =
        std::ranges::find(doubled.entries(), tensor.name, &ParameterStore::Entry::name);
    if (twin == doubled.entries().end()) return;
    tensor.fan_in_ratio = over_base(FanIn(tensor), FanIn(*twin));
    tensor.init.scale /=
        over_base(tensor.init.scale, twin->init.scale) * std::sqrt(tensor.fan_in_ratio);
  });
}

std::unique_ptr<Component> ScaleResidual(std::unique_ptr<Component> residual, double factor) {
  return std::make_unique<ScaledResidual>(std::move(residual), factor);
}

}  // namespace ablate
