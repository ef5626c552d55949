// Mamba-2 (Dao and Gu 2024). u, B and C are projections of x after a short convolution and swish,
// and all heads share B and C. Each head has one A, D and Δ, and follows S = exp(-A Δ) S + Δ B uᵀ.
// The result is out(RMSNorm((Sᵀ C + D u) · swish(gate(x)))), normed across the heads.
//
// The paper has heads of 64 channels with 128 states. We keep that ratio at smaller head widths.

#include <algorithm>

#include "variants/recurrent/parts.h"

namespace ablate {
namespace {

class Mamba2 final : public RecurrentMixer {
 public:
  Mamba2(const Site& site, const Options& options)
      : RecurrentMixer(site),
        heads_(options.Int("expand") * site.dims.heads),
        channels_(heads_ * site.dims.head_width),
        states_(IntOr(options, "states", std::min<int64_t>(128, 2 * site.dims.head_width))),
        value_(site / "value", channels_, Role::kValue, options.Int("taps"), /*bias=*/true),
        key_(site / "key", states_, Role::kKey, options.Int("taps"), /*bias=*/true),
        query_(site / "query", states_, Role::kQuery, options.Int("taps"), /*bias=*/true),
        gate_(site / "gate", site.dims.width, channels_),
        step_size_(site / "decay", site.dims.width, heads_,
                   site.MatrixInit(Role::kOther, site.dims.width)),
        log_rate_(site.Declare("log_rate", {heads_, 1}, LogOfUniform(1, 16))),
        skip_(site.Declare("skip", {heads_, 1}, Init::Constant(1).As(ParameterRole::kGain))),
        output_(site, 1, channels_, options.Real("epsilon")) {}

  Tensor Forward(const Tensor& x, Context& context) const override {
    const Tensor u = SplitHeads(value_(x, context), heads_);
    const Tensor step_size = SplitHeads(step_size_(x), heads_);
    const GatedScanInputs inputs = {.q = SplitHeads(query_(x, context), 1),
                                    .k = SplitHeads(key_(x, context), 1),
                                    .v = u * step_size,
                                    .log_decay = LogDecay(log_rate_, step_size)};
    const Tensor y = Run(GatedScan, inputs, context);
    const Tensor gate = Apply(Function::kSwish, gate_(x));
    return output_(SplitHeads(MergeHeads(y + u * skip_) * gate, 1), {});
  }

 private:
  int64_t heads_, channels_, states_;
  ConvolvedLinear value_, key_, query_;  // u, B and C
  Linear gate_;
  StepSize step_size_;
  Parameter log_rate_, skip_;  // log A and D
  HeadOutput output_;
};

const bool kRegistered = Register<Mamba2>(
    {.name = "mamba2",
     .summary = "Mamba with one decay for each head, and so with room for many more states.",
     .options = {
         {"expand", OptionType::kInt, "2", "Heads, as a multiple of the model's.", 1, 64},
         {"states", OptionType::kInt, "",
          "States of each channel; by default, twice head_width, up to 128.", 1, kMaxStateWidth},
         kTapsOption,
         kEpsilonOption}});

}  // namespace
}  // namespace ablate
