// The Weighted Transformer (Ahmed et al. 2017), in Narang et al.'s form: one sublayer,
// Σ_h α_h · feed_forward(κ_h · head_h), replaces attention and the feed-forward, where head_h is
// that head's term of attention's output. The heads share the feed-forward, so it runs once for
// each. A decoder that reads an encoder has a second such sublayer.
//
// The paper projects κ and α back to a sum of 1 after each step, and freezes them near the end.
// Ours are softmaxes, whose logits are stored divided by √width (see relative_bias.cc).

#include <cmath>
#include <optional>
#include <string_view>
#include <vector>

#include "harness/model/component.h"
#include "variants/mixer/branching.h"

namespace ablate {
namespace {

template <typename Inner>
class BranchedSublayer {
 public:
  BranchedSublayer(const Site& block, std::string_view name, std::string_view feed_forward)
      : residual_((block / name).Make<Residual>("residual")),
        attention_(block.Make<Inner>(name)),
        branching_(dynamic_cast<const Branching*>(attention_.get())),
        feed_forward_(block.Make<FeedForward>(feed_forward)),
        kappa_((block / name).Declare("kappa", {block.dims.heads}, Init::Constant(0))),
        alpha_((block / name).Declare("alpha", {block.dims.heads}, Init::Constant(0))),
        scale_(block.TableScale()) {
    if (branching_ == nullptr) {
      block.NotApplicable("the weighted block needs the heads of plain attention");
    }
  }

  Tensor operator()(const Tensor& x, Context& context) const {
    return residual_(x, [&](const Tensor& z) { return WeightedSum(z, context); }, context);
  }

 private:
  Tensor WeightedSum(const Tensor& z, Context& context) const {
    const std::vector<Tensor> heads = RecordCall(attention_->callee, "branches", {{"x", z}},
                                                 [&] { return branching_->Branches(z, context); });
    const Tensor kappa = Softmax(kappa_ * scale_);
    const Tensor alpha = Softmax(alpha_ * scale_);
    const NoiseSource noise = context.noise;
    const size_t earlier_losses = context.auxiliary_losses.size();
    Tensor sum;
    for (int64_t head = 0; head < std::ssize(heads); ++head) {
      context.noise.random = noise.random.Fork(head);  // so that each branch has its own dropout
      const Tensor branch = feed_forward_(heads[head] * Slice(kappa, 0, head, 1), context);
      const Tensor term = branch * Slice(alpha, 0, head, 1);
      sum = sum ? sum + term : term;
    }
    context.noise = noise;
    // A feed-forward's auxiliary loss keeps its weight, as the mean over the branches.
    for (Tensor& loss : std::span(context.auxiliary_losses).subspan(earlier_losses)) {
      loss = loss * (1.0 / std::ssize(heads));
    }
    return sum;
  }

  Part<Residual> residual_;
  Part<Inner> attention_;
  const Branching* branching_;
  Part<FeedForward> feed_forward_;
  Parameter kappa_, alpha_;
  double scale_;
};

class Weighted final : public Block {
 public:
  Weighted(const Site& site, const Options&) : self_(site, "mixer", "feed_forward") {
    if (site.dims.heads == 1) site.NotApplicable("the weighted block needs two heads to weigh");
    if (site.reads_encoder()) cross_.emplace(site, "cross_attention", "cross_feed_forward");
  }

  Tensor Forward(const Tensor& x, Context& context) const override {
    const Tensor y = self_(x, context);
    return cross_ ? (*cross_)(y, context) : y;
  }

  bool DecodesStepwise() const override { return true; }

 private:
  BranchedSublayer<Mixer> self_;
  std::optional<BranchedSublayer<CrossAttention>> cross_;
};

const bool kRegistered = Register<Weighted>(
    {.name = "weighted",
     .summary = "Each head goes through the feed-forward by itself, with trained weights."});

}  // namespace
}  // namespace ablate
