// Softpick (Zuhri et al. 2025): relu(eˢ - 1) / Σ |eˢ - 1| over the visible keys, in place of the
// softmax. Both sides are divided by 1 + Σ eˢ, where the paper has the greatest eˢ, before ε is
// added.

#include <limits>

#include "harness/model/component.h"
#include "harness/ops/lazy.h"

namespace ablate {
namespace {

constexpr double kEpsilon = 1e-8;

class Softpick final : public AttentionHook {
 public:
  Softpick(const Site&, const Options&) {}

  OnScores on_scores() const override { return OnScores::kNormalizes; }

  Tensor Weights(const Tensor& scores) const override {
    const Lazy s(scores);
    const Lazy shift = Apply(Function::kSoftplus, Lazy(LogSumExp(scores.Detached())));
    const Lazy rise = Apply(Function::kExp, s - shift) - Apply(Function::kExp, 0 - shift);
    const Lazy excess(
        Where(Equal(s, -std::numeric_limits<double>::infinity()), 0, rise).Evaluate());
    const Tensor total = Sum((excess * (1 - 2 * (excess < 0))).Evaluate(), -1);
    return (excess * (0 < excess) * (1 / (Lazy(total) + kEpsilon))).Evaluate();
  }
};

const bool kRegistered = Register<Softpick>(
    {.name = "softpick", .summary = "A rectified softmax, whose weights need not sum to 1."});

}  // namespace
}  // namespace ablate
