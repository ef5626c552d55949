// LayerScale (Touvron et al. 2021): x + scale · branch(norm(x)), with a trained scale for each
// channel that starts small.

#include "harness/model/component.h"

namespace ablate {
namespace {

class LayerScale final : public Residual {
 public:
  LayerScale(const Site& site, const Options& options)
      : norm_(site.Make<Norm>("norm")),
        scale_(site.Declare("scale", {site.dims.width}, Init::Constant(options.Real("start")))),
        dropout_(site) {}

  // x [batch, length, width]
  Tensor Forward(const Tensor& x, Branch branch, Context& context) const override {
    return x + scale_ * dropout_(branch(norm_(x)), context);
  }

 private:
  Part<Norm> norm_;
  Parameter scale_;
  Dropout dropout_;
};

const bool kRegistered = Register<LayerScale>(
    {.name = "layer_scale",
     .summary = "The norm comes before each sublayer, and a trained vector scales its result.",
     .options = {{"start", OptionType::kReal, "0.1", "The scale at the start.", 0}}});

}  // namespace
}  // namespace ablate
