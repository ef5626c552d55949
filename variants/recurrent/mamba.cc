// Mamba (Gu and Dao 2023). u is a projection of x after a short convolution and swish, and gives B,
// C and, through a low rank, Δ. Each state of each channel follows h = exp(-A Δ) h + Δ B u, and the
// result is out((C · h + D u) · swish(gate(x))). State n, from 1, starts with A = n.

#include <cmath>

#include "harness/ops/selective_scan.h"
#include "variants/recurrent/parts.h"

namespace ablate {
namespace {

class Mamba final : public RecurrentMixer {
 public:
  Mamba(const Site& site, const Options& options)
      : RecurrentMixer(site),
        channels_(options.Int("expand") * site.dims.width),
        rank_(IntOr(options, "rank", (site.dims.width + 15) / 16)),
        value_(site / "value", channels_, Role::kValue, options.Int("taps"), /*bias=*/true),
        gate_(site / "gate", site.dims.width, channels_),
        key_(site / "key", channels_, options.Int("states"), Role::kKey),
        query_(site / "query", channels_, options.Int("states"), Role::kQuery),
        decay_down_(site / "decay_down", channels_, rank_),
        out_(site / "out", channels_, site.dims.width, Role::kMixerOut),
        step_size_(site / "decay", rank_, channels_, Init::Uniform(1 / std::sqrt(rank_))),
        skip_(site.Declare("skip", {channels_}, Init::Constant(1))) {
    const auto log_of_state = [channels = channels_](int64_t index, Random&) {
      const int64_t state = index / channels;
      return std::log1p(state);
    };
    log_rate_ = site.Declare("log_rate", {options.Int("states"), channels_},
                             Init::Custom(log_of_state).As(ParameterRole::kGain));
  }

  Tensor Forward(const Tensor& x, Context& context) const override {
    const Tensor u = value_(x, context);
    const SelectiveScanInputs inputs = {.u = u,
                                        .delta = step_size_(decay_down_(u)),
                                        .a = Apply(Function::kExp, log_rate_) * -1,
                                        .b = key_(u),
                                        .c = query_(u)};
    const Tensor y = Run(SelectiveScan, inputs, context);
    const Tensor gate = Apply(Function::kSwish, gate_(x));
    return out_((y + u * skip_) * gate);
  }

 private:
  int64_t channels_, rank_;
  ConvolvedLinear value_;                         // u
  Linear gate_, key_, query_, decay_down_, out_;  // the key is B, and the query C
  StepSize step_size_;
  Parameter skip_, log_rate_;  // D and log A
};

const bool kRegistered = Register<Mamba>(
    {.name = "mamba",
     .summary = "A few states for each channel, which each token fades and fills as it chooses.",
     .options = {{"expand", OptionType::kInt, "2", "Channels, as a multiple of the width.", 1, 64},
                 {"states", OptionType::kInt, "16", "States of each channel.", 1, kMaxStateWidth},
                 {"rank", OptionType::kInt, "",
                  "Of the step size's projection; by default, a sixteenth of the width.", 1,
                  kMaxStateWidth},
                 kTapsOption}});

}  // namespace
}  // namespace ablate
