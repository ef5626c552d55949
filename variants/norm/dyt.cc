// Dynamic tanh (Zhu et al. 2025): gain · tanh(α x) + bias, with one trained α.
//
// α starts at the paper's general 0.5. For LLaMA the authors tune it by width and place, and train
// a scale on the embedding, where ours is fixed at √width.

#include "harness/model/component.h"

namespace ablate {
namespace {

class DynamicTanh final : public Norm {
 public:
  DynamicTanh(const Site& site, const Options& options)
      : alpha_(site.Declare("alpha", {1}, Init::Constant(options.Real("alpha")))),
        gain_(site.Declare("gain", {site.dims.width}, Init::Constant(1))) {
    if (options.Bool("bias")) bias_ = site.Declare("bias", {site.dims.width}, Init::Constant(0));
  }

  Tensor Forward(const Tensor& x) const override {
    const Tensor y = Apply(Function::kTanh, x * alpha_) * gain_;
    return bias_ ? y + bias_ : y;
  }

 private:
  Parameter alpha_, gain_, bias_;
};

const bool kRegistered = Register<DynamicTanh>(
    {.name = "dyt",
     .summary = "A tanh of trained steepness, then a trained gain and bias. No statistics.",
     .options = {
         {"alpha", OptionType::kReal, "0.5", "The steepness at the start.", 0},
         {"bias", OptionType::kBool, "true", "Add a trained bias."},
     }});

}  // namespace
}  // namespace ablate
