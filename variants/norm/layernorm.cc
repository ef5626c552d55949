// Layer normalisation (Ba et al. 2016): gain · (x - mean) / √(variance + ε) + bias.

#include "harness/model/component.h"

namespace ablate {
namespace {

class LayerNorm final : public Norm {
 public:
  LayerNorm(const Site& site, const Options& options)
      : epsilon_(options.Real("epsilon")),
        gain_(site.Declare("gain", {site.dims.width}, Init::Constant(1))) {
    if (options.Bool("bias")) bias_ = site.Declare("bias", {site.dims.width}, Init::Constant(0));
  }

  Tensor Forward(const Tensor& x) const override {
    return LayerNormalize(x, gain_, bias_, epsilon_);
  }

 private:
  double epsilon_;
  Parameter gain_, bias_;
};

const bool kRegistered = Register<LayerNorm>(
    {.name = "layernorm",
     .summary = "Zero mean and unit variance, then a trained gain and bias.",
     .options = {
         {"epsilon", OptionType::kReal, "1e-6", "Added to the variance.", 1e-30},
         {"bias", OptionType::kBool, "true", "Add a trained bias."},
     }});

}  // namespace
}  // namespace ablate
