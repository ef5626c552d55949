// The parallel layer (Wang and Komatsuzaki 2021; Chowdhery et al. 2022): the mixer, cross-attention
// and the feed-forward read one normalised input, and their sum joins the stream.

#include <cmath>

#include "harness/model/component.h"

namespace ablate {
namespace {

class Parallel final : public Block {
 public:
  Parallel(const Site& site, const Options& options)
      : residual_((site / "mixer").Make<Residual>("residual")), mixer_(site.Make<Mixer>("mixer")) {
    if (site.reads_encoder()) cross_attention_ = site.Make<CrossAttention>("cross_attention");
    feed_forward_ = site.Make<FeedForward>("feed_forward");
    if (options.Bool("scaled")) scale_ = 1 / std::sqrt(cross_attention_ ? 3 : 2);
  }

  Tensor Forward(const Tensor& x, Context& context) const override {
    const auto branch = [&](const Tensor& z) {
      Tensor sum = mixer_(z, context);
      if (cross_attention_) sum = sum + cross_attention_(z, context);
      return (sum + feed_forward_(z, context)) * scale_;
    };
    return residual_(x, branch, context);
  }

  bool DecodesStepwise() const override { return true; }

 private:
  Part<Residual> residual_;
  Part<Mixer> mixer_;
  Part<CrossAttention> cross_attention_;
  Part<FeedForward> feed_forward_;
  double scale_ = 1;
};

const bool kRegistered = Register<Parallel>(
    {.name = "parallel",
     .summary = "The mixer, cross-attention and the feed-forward side by side.",
     .options = {
         {"scaled", OptionType::kBool, "false", "Divide the sum by the root of its terms' count."},
     }});

}  // namespace
}  // namespace ablate
