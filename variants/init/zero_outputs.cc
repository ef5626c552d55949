// As fan_in, but the matrices that write to the stream, and an untied output, start at zero
// (modded-nanogpt 2024).

#include <cmath>

#include "harness/model/component.h"

namespace ablate {
namespace {

class ZeroOutputs final : public Initializer {
 public:
  ZeroOutputs(const Site&, const Options&) {}

  Init ForMatrix(const Site&, Role role, int64_t fan_in) const override {
    const bool writes = role == Role::kMixerOut || role == Role::kFeedForwardOut;
    return writes ? Init::Constant(0) : Init::Normal(1 / std::sqrt(fan_in));
  }

  Init ForOutput(const Site&, Role, int64_t) const override { return Init::Constant(0); }
};

const bool kRegistered = Register<ZeroOutputs>(
    {.name = "zero_outputs",
     .summary = "As fan_in, but each sublayer's last matrix starts at zero."});

}  // namespace
}  // namespace ablate
