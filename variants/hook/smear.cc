// Smearing (modded-nanogpt 2025): each input vector e_t gains λ σ(w · e_t[:12]) e_{t - 1}, with λ
// and w starting at 0. It looks back in encoders too.

#include <algorithm>

#include "harness/model/component.h"
#include "harness/ops/lazy.h"
#include "variants/mixer/depthwise.h"

namespace ablate {
namespace {

constexpr int64_t kSmearGateChannels = 12;

class Smear final : public BlockHook {
 public:
  Smear(const Site& site, const Options&)
      : channels_(std::min(kSmearGateChannels, site.dims.width)),
        gate_(site / "gate", channels_, 1, Init::Constant(0)),
        amount_(site.Declare("amount", {1}, Init::Constant(0))) {}

  Tensor Input(const Tensor& x, Context& context) const override {
    const Tensor share = Apply(Function::kSigmoid, gate_(Slice(x, -1, 0, channels_))) * amount_;
    return (Lazy(x) + Lazy(share) * Lazy(Delay(x, 1, context))).Evaluate();
  }

 private:
  int64_t channels_;
  Linear gate_;
  Parameter amount_;
};

const bool kRegistered = Register<Smear>(
    {.name = "smear", .summary = "Each input vector takes in a gated part of the one before."});

}  // namespace
}  // namespace ablate
