// DeltaNet (Yang et al. 2024) and its descendants. q, k and v pass a short convolution and swish,
// and q and k get unit length. Each token corrects what the state holds under its key,
// S += β k (v - Sᵀ k)ᵀ with β = σ(x w), and reads y = Sᵀ q / √key_width. Then out(RMSNorm(y)).
//
// Gated DeltaNet (Yang et al. 2025) first multiplies S by exp(-A Δ), and gates the output. Kimi
// Delta Attention (Kimi Team 2025) has a Δ for each key channel, and projects to Δ and to its gate
// through a rank of value_width. With β up to 2 a step can reflect the state (Grazzi et al. 2025),
// and DeltaProduct (Siems et al. 2025) takes several such steps for each token.

#include <cmath>
#include <string>

#include "variants/recurrent/parts.h"

namespace ablate {
namespace {

// x / √(Σ x² + 1e-6) along the last axis.
Tensor UnitLength(const Tensor& x) {
  const int64_t width = x.dim(3);
  return RmsNormalize(x, Full({width}, 1 / std::sqrt(width)), 1e-6 / width);
}

class DeltaNet final : public RecurrentMixer {
 public:
  DeltaNet(const Site& site, const Options& options)
      : RecurrentMixer(site),
        steps_(options.Int("steps")),
        key_heads_(IntOr(options, "key_heads", site.dims.heads)),
        heads_(IntOr(options, "value_heads", key_heads_)),
        key_width_(IntOr(options, "key_width", site.dims.head_width)),
        value_width_(IntOr(options, "value_width", site.dims.head_width)),
        max_beta_(options.Real("max_beta")),
        query_(site / "query", key_heads_ * key_width_, Role::kQuery, options.Int("taps")),
        key_(site / "key", steps_ * key_heads_ * key_width_, Role::kKey, options.Int("taps")),
        value_(site / "value", steps_ * heads_ * value_width_, Role::kValue, options.Int("taps")),
        beta_(site / "beta", site.dims.width, steps_ * heads_),
        output_(site, heads_, value_width_, options.Real("epsilon")) {
    if (heads_ % key_heads_ != 0) site.Reject("deltanet's key_heads must divide its value_heads");
    AddDecay(site, options.Text("decay"));
    AddGate(site, options.Text("gate"));
  }

  Tensor Forward(const Tensor& x, Context& context) const override {
    const int64_t batch = x.dim(0);
    const int64_t steps = x.dim(1) * steps_;
    GatedScanInputs inputs = {
        .q = UnitLength(SplitHeads(query_(x, context), key_heads_)),
        .k = UnitLength(key_(x, context).Reshaped({batch, steps, key_heads_, key_width_})),
        .v = value_(x, context).Reshaped({batch, steps, heads_, value_width_}),
        .beta = (Apply(Function::kSigmoid, beta_(x)) * max_beta_).Reshaped({batch, steps, heads_}),
        .scale = 1 / std::sqrt(key_width_)};
    if (step_size_) {
      const Tensor step_size = step_size_(decay_down_ ? decay_down_(x) : x);
      inputs.log_decay = LogDecay(log_rate_, SplitHeads(step_size, heads_));
    }
    const Tensor y = Run(GatedScan, inputs, context);
    if (gate_down_) return output_(y, gate_(gate_down_(x)), Function::kSigmoid);
    return output_(y, gate_ ? gate_(x) : Tensor());
  }

 private:
  void AddDecay(const Site& site, const std::string& kind) {
    if (kind == "none") return;
    const bool by_channel = kind == "channel";
    if (by_channel) decay_down_ = Linear(site / "decay_down", site.dims.width, value_width_);
    const int64_t in = by_channel ? value_width_ : site.dims.width;
    step_size_ = StepSize(site / "decay", in, heads_ * (by_channel ? key_width_ : 1),
                          site.MatrixInit(Role::kOther, in));
    log_rate_ = site.Declare("log_rate", {heads_, 1}, LogOfUniform(by_channel ? 1 : 0, 16));
  }

  void AddGate(const Site& site, const std::string& kind) {
    const int64_t inner = heads_ * value_width_;
    if (kind == "swish") gate_ = Linear(site / "gate", site.dims.width, inner);
    if (kind != "sigmoid") return;
    gate_down_ = Linear(site / "gate_down", site.dims.width, value_width_);
    gate_ = Linear(site / "gate", value_width_, inner, Role::kOther, /*bias=*/true);
  }

  int64_t steps_, key_heads_, heads_, key_width_, value_width_;
  double max_beta_;
  ConvolvedLinear query_, key_, value_;
  Linear beta_, decay_down_, gate_down_, gate_;
  StepSize step_size_;
  Parameter log_rate_;
  HeadOutput output_;
};

const bool kRegistered = Register<DeltaNet>(
    {.name = "deltanet",
     .summary = "A recurrent state in which each token replaces the value under its key.",
     .options = {
         {.name = "decay",
          .type = OptionType::kText,
          .fallback = "none",
          .doc = "Each token also fades the state, by head or by key channel.",
          .choices = "none|head|channel"},
         {.name = "gate",
          .type = OptionType::kText,
          .fallback = "none",
          .doc = "A gate on the output. The sigmoid's projection has low rank.",
          .choices = "none|swish|sigmoid"},
         {"max_beta", OptionType::kReal, "1",
          "The bound of β. Above 1, a step can have a negative eigenvalue.", 0.01, 2},
         {"steps", OptionType::kInt, "1", "Corrections for each token.", 1, 16},
         {"key_heads", OptionType::kInt, "", "Heads of queries and keys; by default, heads.", 1,
          kMaxStateWidth},
         {"value_heads", OptionType::kInt, "", "A multiple of key_heads, and by default equal.", 1,
          kMaxStateWidth},
         {"key_width", OptionType::kInt, "",
          "Of each head's queries and keys; by default, head_width.", 1, kMaxStateWidth},
         kValueWidthOption,
         kTapsOption,
         kEpsilonOption,
     }});

}  // namespace
}  // namespace ablate
