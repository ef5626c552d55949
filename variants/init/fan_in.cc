// Every matrix is normal with variance 1 / fan_in, which keeps activations at unit scale. Smaller
// weights keep small models from ever learning to recall.

#include <cmath>

#include "harness/model/component.h"

namespace ablate {
namespace {

class FanIn final : public Initializer {
 public:
  FanIn(const Site&, const Options& options) : gain_(options.Real("gain")) {}

  Init ForMatrix(const Site&, Role, int64_t fan_in) const override {
    return Init::Normal(gain_ / std::sqrt(fan_in));
  }

 private:
  double gain_;
};

const bool kRegistered = Register<FanIn>(
    {.name = "fan_in",
     .summary = "Normal, with variance 1 / fan_in.",
     .options = {{"gain", OptionType::kReal, "1", "Multiplies every deviation.", 0}}});

}  // namespace
}  // namespace ablate
