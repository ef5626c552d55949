// nGPT's weights (Loshchilov et al. 2024): in each table, and each matrix that reads or writes the
// stream, the vectors as wide as the stream have length 1, at the start and after every step.

#include <cmath>

#include "harness/model/component.h"

namespace ablate {
namespace {

class Sphere final : public Initializer {
 public:
  Sphere(const Site& site, const Options&) { site.LacksMupForm("sphere"); }

  Init ForMatrix(const Site&, Role role, int64_t fan_in) const override {
    Init init = Init::Normal(1 / std::sqrt(fan_in));
    if (role == Role::kOther) return init;
    const bool writes =
        role == Role::kTable || role == Role::kMixerOut || role == Role::kFeedForwardOut;
    return init.OnSphere(writes ? -1 : -2);
  }
};

const bool kRegistered = Register<Sphere>(
    {.name = "sphere", .summary = "Weight vectors have length 1, and are kept so."});

}  // namespace
}  // namespace ablate
