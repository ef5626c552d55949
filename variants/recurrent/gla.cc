// Gated linear attention (Yang et al. 2024): S = diag(a) S + k vᵀ and y = Sᵀ q / √key_width, where
// each key channel's decay is a = σ(x W₁ W₂ + b)^(1/16). Then out(RMSNorm(y) · swish(gate(x))).

#include <algorithm>
#include <cmath>

#include "variants/recurrent/parts.h"

namespace ablate {
namespace {

constexpr double kTemperature = 16;

class GatedLinearAttention final : public RecurrentMixer {
 public:
  GatedLinearAttention(const Site& site, const Options& options)
      : RecurrentMixer(site),
        heads_(site.dims.heads),
        key_width_(IntOr(options, "key_width", std::max<int64_t>(1, site.dims.head_width / 2))),
        value_width_(IntOr(options, "value_width", site.dims.head_width)),
        query_(site / "query", site.dims.width, heads_ * key_width_, Role::kQuery),
        key_(site / "key", site.dims.width, heads_ * key_width_, Role::kKey),
        value_(site / "value", site.dims.width, heads_ * value_width_, Role::kValue),
        decay_down_(site / "decay_down", site.dims.width, options.Int("rank")),
        decay_(site / "decay", options.Int("rank"), heads_ * key_width_, Role::kOther,
               /*bias=*/true),
        gate_(site / "gate", site.dims.width, heads_ * value_width_),
        output_(site, heads_, value_width_, options.Real("epsilon")) {}

  Tensor Forward(const Tensor& x, Context& context) const override {
    // log σ(z) = -softplus(-z)
    const Tensor log_decay =
        Apply(Function::kSoftplus, decay_(decay_down_(x)) * -1) * (-1 / kTemperature);
    const GatedScanInputs inputs = {.q = SplitHeads(query_(x), heads_),
                                    .k = SplitHeads(key_(x), heads_),
                                    .v = SplitHeads(value_(x), heads_),
                                    .log_decay = SplitHeads(log_decay, heads_),
                                    .scale = 1 / std::sqrt(key_width_)};
    const Tensor y = Run(GatedScan, inputs, context);
    return output_(y, gate_(x));
  }

 private:
  int64_t heads_, key_width_, value_width_;
  Linear query_, key_, value_, decay_down_, decay_, gate_;
  HeadOutput output_;
};

const bool kRegistered = Register<GatedLinearAttention>(
    {.name = "gla",
     .summary = "A recurrent state whose every key channel fades as each token says.",
     .options = {
         {"key_width", OptionType::kInt, "",
          "Of each head's queries and keys; by default, half of head_width.", 1, kMaxStateWidth},
         kValueWidthOption,
         {"rank", OptionType::kInt, "16", "Of the decay's projection.", 1, kMaxStateWidth},
         kEpsilonOption}});

}  // namespace
}  // namespace ablate
