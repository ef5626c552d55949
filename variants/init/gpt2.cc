// GPT-2's initialisation (Radford et al. 2019): one deviation everywhere, divided by √(2 · layers)
// for the matrices that write to the residual stream.

#include <cmath>

#include "harness/model/component.h"

namespace ablate {
namespace {

class Gpt2Init final : public Initializer {
 public:
  Gpt2Init(const Site&, const Options& options)
      : deviation_(options.Real("deviation")), depth_scaled_(options.Bool("depth_scaled")) {}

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
     .options = {{"deviation", OptionType::kReal, "0.02", "The standard deviation.", 0},
                 {.name = "depth_scaled",
                  .type = OptionType::kBool,
                  .fallback = "true",
                  .doc = "Divide by √(2 · layers) for matrices that write to the stream."}}});

}  // namespace
}  // namespace ablate
