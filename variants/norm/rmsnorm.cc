// Root-mean-square normalisation (Zhang and Sennrich 2019): gain · x / √(mean(x²) + ε).

#include "harness/model/component.h"

namespace ablate {
namespace {

class RmsNorm final : public Norm {
 public:
  RmsNorm(const Site& site, const Options& options)
      : epsilon_(options.Real("epsilon")),
        gain_(site.Declare("gain", {site.dims.width}, Init::Constant(1))) {}

  Tensor Forward(const Tensor& x) const override { return RmsNormalize(x, gain_, epsilon_); }

 private:
  double epsilon_;
  Parameter gain_;
};

const bool kRegistered = Register<RmsNorm>(
    {.name = "rmsnorm",
     .summary = "Unit root mean square, then a trained gain.",
     .options = {{"epsilon", OptionType::kReal, "1e-6", "Added to the mean square.", 1e-30}}});

}  // namespace
}  // namespace ablate
