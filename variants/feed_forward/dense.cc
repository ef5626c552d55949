// The position-wise network of Vaswani et al. (2017): down(activation(up(x))).

#include "harness/model/component.h"
#include "variants/feed_forward/hidden_shift.h"
#include "variants/mixer/depthwise.h"

namespace ablate {
namespace {

class Dense final : public FeedForward {
 public:
  Dense(const Site& site, const Options& options)
      : up_(site / "up", site.dims.width, site.dims.ffn_width, Role::kFeedForwardIn,
            options.Bool("bias")),
        activation_(site.WithWidth(site.dims.ffn_width).Make<Activation>("activation")),
        down_(site / "down", site.dims.ffn_width, site.dims.width, Role::kFeedForwardOut,
              options.Bool("bias")),
        shift_(site, options),
        dropout_(site) {
    if (options.Bool("canon")) canon_ = Canon(site / "up" / "canon", site.dims.ffn_width);
  }

  Tensor Forward(const Tensor& x, Context& context) const override {
    return down_(dropout_(shift_(activation_(canon_(up_(x), context))), context));
  }

  bool DecodesStepwise() const override { return true; }

 private:
  Linear up_;
  Canon canon_;
  Part<Activation> activation_;
  Linear down_;
  HiddenShift shift_;
  Dropout dropout_;
};

const bool kRegistered = Register<Dense>(
    {.name = "dense",
     .summary = "Two matrices with the activation between them.",
     .options = {
         {"bias", OptionType::kBool, "true", "Add a bias after each matrix."},
         HiddenShift::kOption,
         {"canon", OptionType::kBool, "false", "A Canon layer before the activation."},
     }});

}  // namespace
}  // namespace ablate
