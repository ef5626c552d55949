// GPT-2's initialisation (Radford et al. 2019): one deviation everywhere, divided by √(2 · layers)
// for the matrices that write to the residual stream.
//
// Its 0.02 suits the widths that its authors trained. In a far narrower model the same number
// leaves activations tiny and is wiped out by the first steps, so below `narrowest` it is
// 0.02 √(768 / width), which gives activations the size of the smallest GPT-2's.

#include <cmath>

#include "harness/model/component.h"

namespace ablate {
namespace {

double DeviationOf(const ModelConfig& config, const Options& options) {
  if (options.Has("deviation")) return options.Real("deviation");
  const double width = config.width / config.WidthRatio();  // muP scales from its base
  return width < options.Int("narrowest") ? 0.02 * std::sqrt(768 / width) : 0.02;
}

class Gpt2Init final : public Initializer {
 public:
  Gpt2Init(const Site& site, const Options& options)
      : deviation_(DeviationOf(site.config(), options)),
        depth_scaled_(options.Bool("depth_scaled")) {}

  Init ForMatrix(const Site& site, Role role, int64_t) const override {
    const bool writes = role == Role::kMixerOut || role == Role::kFeedForwardOut;
    const double layers = site.config().layers / site.config().DepthRatio();
    return Init::Normal(writes && depth_scaled_ ? deviation_ / std::sqrt(2 * layers) : deviation_);
  }

 private:
  double deviation_;
  bool depth_scaled_;
};

const bool kRegistered = Register<Gpt2Init>(
    {.name = "gpt2",
     .summary = "Normal with one deviation, and less for matrices that write to the stream.",
     .options = {
         {"deviation", OptionType::kReal, "", "The standard deviation; by default, 0.02.", 0},
         {"narrowest", OptionType::kInt, "1",
          "Below this width, that default is 0.02 √(768 / width).", 1, 768},
         {.name = "depth_scaled",
          .type = OptionType::kBool,
          .fallback = "true",
          .doc = "Divide by √(2 · layers) for matrices that write to the stream."}}});

}  // namespace
}  // namespace ablate
