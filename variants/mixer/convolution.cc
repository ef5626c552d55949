// Lightweight and dynamic convolution (Wu et al. 2019): u = up(x) · σ(gate(x)), then
// y_t = Σ_r softmax_r(w) · u_{t + r}, then out(y). Each group of channels has one kernel w: a
// parameter if lightweight, and linear in u_t if dynamic. Taps outside the sequence read zero.
//
// The paper's u is as wide as the model; ours is widened until it has attention's parameter count.
// There is no DropConnect. A lightweight kernel is stored divided by √width, for the reason given
// in relative_bias.cc.

#include "harness/ops/convolution.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "harness/model/component.h"
#include "variants/mixer/depthwise.h"
#include "variants/position/effect.h"

namespace ablate {
namespace {

template <bool kDynamic>
class GatedConvolution final : public Mixer {
 public:
  GatedConvolution(const Site& site, const Options& options)
      : taps_(options.Int("taps")),
        groups_(options.Has("groups") ? options.Int("groups") : site.dims.heads),
        causal_(site.causal()),
        scale_(site.TableScale()) {
    RefuseIdlePositions(site, "the convolution replaces");
    const int64_t width = site.dims.width;
    const int64_t channels =
        options.Has("channels") ? options.Int("channels") : MatchingChannels(site.dims);
    if (channels % groups_ != 0) site.Reject("a convolution's groups must divide its channels");
    up_ = Linear(site / "up", width, channels, Role::kValue, /*bias=*/true);
    gate_ = Linear(site / "gate", width, channels, Role::kOther, /*bias=*/true);
    if (kDynamic) {
      predict_ = Linear(site / "kernel", channels, groups_ * taps_);
    } else {
      const Init glorot = Init::Uniform(std::sqrt(6.0 / (groups_ + taps_)));
      kernel_ = site.Declare("kernel", {groups_, taps_}, glorot.Times(1 / scale_));
    }
    if (options.Bool("extra_projection")) extra_ = Linear(site / "extra", channels, channels);
    out_ = Linear(site / "out", channels, width, Role::kMixerOut);
  }

  Tensor Forward(const Tensor& x, Context& context) const override {
    const Tensor gate = Apply(Function::kSigmoid, gate_(x));
    const Tensor u = up_(x) * gate;
    const Tensor y = kDynamic ? Dynamic(u, context) : Lightweight(u, context);
    return out_(extra_ ? extra_(y) : y);
  }

  bool DecodesStepwise() const override { return true; }

 private:
  int64_t MatchingChannels(const Dims& dims) const {
    const double attention = 4.0 * dims.width * dims.heads * dims.head_width;
    const int64_t per_channel = 3 * dims.width + (kDynamic ? groups_ * taps_ : 0);
    return groups_ * std::max(1L, std::lround(attention / per_channel / groups_));
  }

  Tensor Lightweight(const Tensor& u, Context& context) const {
    const Tensor by_group = SwapAxes(Softmax(kernel_ * scale_), 0, 1).Reshaped({taps_, groups_, 1});
    const Tensor by_channel = MergeHeads(by_group * Full({u.dim(2) / groups_}, 1));
    return ConvolveDepthwise(u, by_channel, causal_, context);
  }

  Tensor Dynamic(const Tensor& u, Context& context) const {
    const Surroundings around = Surround(u, taps_, causal_, context);
    return ConvolveDynamically(around.x, Softmax(SplitHeads(predict_(u), groups_)), around.first);
  }

  int64_t taps_, groups_;
  bool causal_;
  double scale_;
  Linear up_, gate_, predict_, extra_, out_;
  Parameter kernel_;
};

std::vector<OptionSpec> SharedOptions() {
  return {
      {"taps", OptionType::kInt, "9", "Positions that a kernel covers.", 2, 4096},
      {"groups", OptionType::kInt, "", "Kernels; by default, one for each head.", 1, 65536},
      {"channels", OptionType::kInt, "",
       "Channels convolved; by default, as many as match attention's parameters.", 1, 65536},
      {"extra_projection", OptionType::kBool, "false",
       "Project twice at the end, as Narang et al.'s code does."},
  };
}

const bool kRegistered =
    Register<GatedConvolution<false>>(
        {.name = "lightweight_conv",
         .summary = "A gate, then a short convolution whose weights sum to 1.",
         .options = SharedOptions()}) &&
    Register<GatedConvolution<true>>(
        {.name = "dynamic_conv",
         .summary = "A gate, then a short convolution whose weights each position predicts.",
         .options = SharedOptions()});

}  // namespace
}  // namespace ablate
