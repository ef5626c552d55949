#include "variants/recurrent/parts.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "variants/mixer/depthwise.h"
#include "variants/position/effect.h"

namespace ablate {

namespace {

// The authors leave a convolution's kernel and bias as PyTorch draws them.
Init Conv1dInit(int64_t taps) { return Init::Uniform(1 / std::sqrt(taps)); }

Init StepSizeBias() {
  const auto draw = [](int64_t, Random& random) {
    return std::log(std::expm1(1e-3 * std::pow(100, random.Uniform())));
  };
  return Init::Custom(draw, "(1e-3 * 100 ** torch.rand({shape})).expm1().log()")
      .As(ParameterRole::kBias);
}

}  // namespace

RecurrentMixer::RecurrentMixer(const Site& site, int64_t rotated_width)
    : causal_(site.causal()),
      position_(site, RefuseIdlePositions(site, "the recurrence replaces", rotated_width)) {}

ConvolvedLinear::ConvolvedLinear(const Site& site, int64_t out, Role role, int64_t taps, bool bias)
    : causal_(site.causal()),
      linear_(site, site.dims.width, out, role),
      kernel_(site.Declare("kernel", {taps, out}, Conv1dInit(taps))),
      bias_(bias ? site.Declare("bias", {out}, Conv1dInit(taps).As(ParameterRole::kBias))
                 : Parameter()) {}

Tensor ConvolvedLinear::operator()(const Tensor& x, Context& context) const {
  const Tensor y = ConvolveDepthwise(linear_(x), kernel_, causal_, context);
  return Apply(Function::kSwish, bias_ ? y + bias_ : y);
}

StepSize::StepSize(const Site& site, int64_t in, int64_t out, const Init& weight)
    : linear_(site, in, out, weight), bias_(site.Declare("bias", {out}, StepSizeBias())) {}

Tensor StepSize::operator()(const Tensor& x) const {
  return Apply(Function::kSoftplus, linear_(x) + bias_);
}

Init LogOfUniform(double least, double most) {
  const auto draw = [=](int64_t, Random& random) {
    return std::log(std::lerp(most, least, random.Uniform()));
  };
  return Init::Custom(draw,
                      absl::StrCat("(", most, " - ", most - least, " * torch.rand({shape})).log()"))
      .As(ParameterRole::kGain);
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
