#include "variants/recurrent/parts.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "variants/mixer/depthwise.h"
#include "variants/position/effect.h"

namespace ablate {

RecurrentMixer::RecurrentMixer(const Site& site, int64_t rotated_width)
    : causal_(site.causal()), position_(std::make_shared<AttentionPosition>()) {
  const ModelConfig& config = site.config();
  const bool hybrid = std::ranges::count(config.by_layer, Slot::kMixer, &LayerChoice::slot) > 0;
  // The baseline's shared bias goes with the attention that it served. Asking a scheme for its part
  // may declare parameters, which a hybrid would never use.
  const Choice& scheme = config.components[static_cast<size_t>(Slot::kPosition)];
  if (scheme.kind == "relative_bias" && scheme.options.Bool("shared")) return;
  if (hybrid && (rotated_width == 0 || scheme.kind != "rope")) return;
  Dims dims = site.dims;
  if (rotated_width > 0) dims.head_width = rotated_width;
  position_ = site.position().ForAttention(site.WithDims(dims));
  const PositionEffect effect = EffectOf(*position_);
  if (effect == PositionEffect::kNone) return;
  if (effect == PositionEffect::kRotates && rotated_width > 0) return;
  site.NotApplicable(absl::StrCat("position '", scheme.kind,
                                  "' acts inside self-attention, which the recurrence replaces"));
}

ConvolvedLinear::ConvolvedLinear(const Site& site, int64_t out, Role role, int64_t taps, bool bias)
    : causal_(site.causal()),
      linear_(site, site.dims.width, out, role),
      kernel_(site.Declare("kernel", {taps, out}, Init::Uniform(1 / std::sqrt(taps)))),
      bias_(bias ? site.Declare("bias", {out}, Init::Constant(0)) : Parameter()) {}

Tensor ConvolvedLinear::operator()(const Tensor& x, Context& context) const {
  const Tensor y = ConvolveDepthwise(linear_(x), kernel_, causal_, context);
  return Apply(Function::kSwish, bias_ ? y + bias_ : y);
}

StepSize::StepSize(const Site& site, int64_t in, int64_t out, const Init& weight)
    : linear_(site, in, out, weight),
      bias_(site.Declare("bias", {out}, Init::Custom([](int64_t, Random& random) {
                                          return std::log(
                                              std::expm1(1e-3 * std::pow(100, random.Uniform())));
                                        }).As(ParameterRole::kBias))) {}

Tensor StepSize::operator()(const Tensor& x) const {
  return Apply(Function::kSoftplus, linear_(x) + bias_);
}

Init LogOfUniform(double least, double most) {
  const auto draw = [=](int64_t, Random& random) {
    return std::log(std::lerp(most, least, random.Uniform()));
  };
  return Init::Custom(draw).As(ParameterRole::kGain);
}

Tensor LogDecay(const Tensor& log_rate, const Tensor& step_size) {
  return step_size * (Apply(Function::kExp, log_rate) * -1);
}

HeadOutput::HeadOutput(const Site& site, int64_t heads, int64_t head_width, double epsilon)
    : epsilon_(epsilon),
      gain_((site / "norm").Declare("gain", {head_width}, Init::Constant(1))),
      out_(site / "out", heads * head_width, site.dims.width, Role::kMixerOut) {}

Tensor HeadOutput::operator()(const Tensor& y, const Tensor& gate, Function function) const {
  const Tensor normed = MergeHeads(RmsNormalize(y, gain_, epsilon_));
  return out_(gate ? normed * Apply(function, gate) : normed);
}

int64_t IntOr(const Options& options, std::string_view name, int64_t fallback) {
  return options.Has(name) ? options.Int(name) : fallback;
}

}  // namespace ablate
