// The position-wise network of Vaswani et al. (2017): down(activation(up(x))).

#include "harness/model/component.h"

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
        dropout_(site) {}

  Tensor Forward(const Tensor& x, Context& context) const override {
    return down_(dropout_(activation_(up_(x)), context));
  }

  bool DecodesStepwise() const override { return true; }

 private:
  Linear up_;
  Part<Activation> activation_;
  Linear down_;
  Dropout dropout_;
};

const bool kRegistered = Register<Dense>(
    {.name = "dense",
     .summary = "Two matrices with the activation between them.",
     .options = {{"bias", OptionType::kBool, "true", "Add a bias after each matrix."}}});

}  // namespace
}  // namespace ablate
