// Retention (Sun et al. 2023): S = γ S + k vᵀ and y = Sᵀ q / √head_width, where head h, from 0, has
// the fixed decay γ = 1 - 2^(-5 - h). Then out(RMSNorm(y) · swish(gate(x))). Rotary positions turn
// q and k. The paper's values are twice as wide as its keys, and its feed-forward half the usual.
// The norm has a gain, as in flash-linear-attention, where the authors' has none.

#include <cmath>
#include <span>
#include <vector>

#include "variants/recurrent/parts.h"

namespace ablate {
namespace {

class Retention final : public RecurrentMixer {
 public:
  Retention(const Site& site, const Options& options)
      : RecurrentMixer(site, site.dims.head_width),
        heads_(site.dims.heads),
        value_width_(IntOr(options, "value_width", site.dims.head_width)),
        query_(site / "query", site.dims.width, heads_ * site.dims.head_width, Role::kQuery),
        key_(site / "key", site.dims.width, heads_ * site.dims.head_width, Role::kKey),
        value_(site / "value", site.dims.width, heads_ * value_width_, Role::kValue),
        gate_(site / "gate", site.dims.width, heads_ * value_width_),
        output_(site, heads_, value_width_, options.Real("epsilon")) {}

  Tensor Forward(const Tensor& x, Context& context) const override {
    std::vector<double> logs(heads_);
    for (int64_t h = 0; h < heads_; ++h) logs[h] = std::log1p(-std::exp2(-5.0 - h));
    const Tensor log_decay = Constant("log_decay", {heads_, 1}, logs);
    const Tensor q = Rotate(SplitHeads(query_(x), heads_), context);
    const GatedScanInputs inputs = {.q = q,
                                    .k = Rotate(SplitHeads(key_(x), heads_), context),
                                    .v = SplitHeads(value_(x), heads_),
                                    .log_decay = Full(q.shape().With(3, 1), 1) * log_decay,
                                    .scale = 1 / std::sqrt(q.dim(3))};
    const Tensor y = Run(GatedScan, inputs, context);
    return output_(y, gate_(x));
  }

 private:
  int64_t heads_, value_width_;
  Linear query_, key_, value_, gate_;
  HeadOutput output_;
};

const bool kRegistered =
    Register<Retention>({.name = "retention",
                         .summary = "A recurrent state that fades at a fixed rate in each head.",
                         .options = {kValueWidthOption, kEpsilonOption}});

}  // namespace
}  // namespace ablate
