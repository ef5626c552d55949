// Gated linear unit (Shazeer 2020): down(activation(gate(x)) · up(x)). With three matrices, two
// thirds of ffn_width keeps the parameter count.

#include <algorithm>
#include <cmath>

#include "harness/model/component.h"
#include "variants/feed_forward/hidden_shift.h"
#include "variants/mixer/depthwise.h"

namespace ablate {
namespace {

class Gated final : public FeedForward {
 public:
  Gated(const Site& site, const Options& options) : shift_(site, options), dropout_(site) {
    const int64_t width = site.dims.width;
    const int64_t hidden = std::max(1L, std::lround(site.dims.ffn_width * options.Real("share")));
    const bool bias = options.Bool("bias");
    gate_ = Linear(site / "gate", width, hidden, Role::kFeedForwardIn, bias);
    activation_ = site.WithWidth(hidden).Make<Activation>("activation");
    up_ = Linear(site / "up", width, hidden, Role::kFeedForwardIn, bias);
    down_ = Linear(site / "down", hidden, width, Role::kFeedForwardOut, bias);
    if (options.Bool("canon")) {
      gate_canon_ = Canon(site / "gate" / "canon", hidden);
      up_canon_ = Canon(site / "up" / "canon", hidden);
    }
  }

  Tensor Forward(const Tensor& x, Context& context) const override {
    const Tensor gate = activation_(gate_canon_(gate_(x), context));
    return down_(dropout_(shift_(gate * up_canon_(up_(x), context)), context));
  }

  bool DecodesStepwise() const override { return true; }

 private:
  Linear gate_, up_, down_;
  Canon gate_canon_, up_canon_;
  Part<Activation> activation_;
  HiddenShift shift_;
  Dropout dropout_;
};

const bool kRegistered = Register<Gated>(
    {.name = "gated",
     .summary = "The activation of one projection gates another.",
     .options = {
         {"share", OptionType::kReal, "2/3", "The hidden width, as a share of ffn_width.", 0, 64},
         {"bias", OptionType::kBool, "true", "Add a bias after each matrix."},
         HiddenShift::kOption,
         {"canon", OptionType::kBool, "false", "A Canon layer before the activation."},
     }});

}  // namespace
}  // namespace ablate
