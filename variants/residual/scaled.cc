// x + α · branch(norm(x)), with one trained α. It starts at 0 in ReZero (Bachlechner et al. 2021)
// and at 1 in Fixup (Zhang et al. 2019).

#include "harness/model/component.h"

namespace ablate {
namespace {

class Scaled final : public Residual {
 public:
  Scaled(const Site& site, const Options& options)
      : norm_(site.Make<Norm>("norm")),
        alpha_(site.Declare("alpha", {options.Bool("per_channel") ? site.dims.width : 1},
                            Init::Constant(options.Real("alpha")))),
        dropout_(site) {
    if (options.Real("alpha") == 0 && site.MatrixInit(Role::kMixerOut, 1).scale == 0) {
      site.Reject("a sublayer and its scale cannot both start at zero, or neither ever moves");
    }
  }

  Tensor Forward(const Tensor& x, Branch branch, Context& context) const override {
    return x + dropout_(branch(norm_(x)), context) * alpha_;
  }

 private:
  Part<Norm> norm_;
  Parameter alpha_;
  Dropout dropout_;
};

const bool kRegistered = Register<Scaled>(
    {.name = "scaled",
     .summary = "The norm comes before each sublayer, and one trained number scales its result.",
     .options = {{"alpha", OptionType::kReal, "0", "That number at the start."},
                 {.name = "per_channel",
                  .type = OptionType::kBool,
                  .fallback = "false",
                  .doc = "One for each channel, as in LayerScale."}}});

}  // namespace
}  // namespace ablate
