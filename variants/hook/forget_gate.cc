// Forgetting attention (Lin et al. 2025): the score of query i and key j gains Σ log σ(w · x_t + b)
// over j < t ≤ i, with a gate for each head.

#include "harness/model/component.h"
#include "harness/ops/cumulative.h"

namespace ablate {
namespace {

class ForgetGate final : public AttentionHook {
 public:
  ForgetGate(const Site& site, const Options&)
      : gate_(site / "gate", site.dims.width, site.dims.heads, Role::kOther, true) {
    if (!site.causal()) site.NotApplicable("a forget gate is for decoders: an encoder has no past");
  }

  OnScores on_scores() const override { return OnScores::kAddsTerms; }

  void AddTerms(ScoreTerms& terms, const AttentionInputs& in, Context& context) const override {
    Tensor losses = Apply(Function::kSoftplus, gate_(in.x) * -1);  // -log σ
    if (context.decoding != nullptr) {
      Tensor& all = context.decoding->Next();
      losses = all = Concat(all, losses, 1);
    }
    const Tensor levels = SwapAxes(CumulativeSum(losses, 1), 1, 2) * -1;
    terms.levels = terms.levels ? terms.levels + levels : levels;
  }

 private:
  Linear gate_;
};

const bool kRegistered = Register<ForgetGate>(
    {.name = "forget_gate", .summary = "Each token lowers the scores of those before it."});

}  // namespace
}  // namespace ablate
