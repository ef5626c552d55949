// Value embeddings (modded-nanogpt 2024, in nanochat's form): v += 3 σ(W x[:12]) · E[token], with a
// table E for each layer and a gate for each head.

#include <algorithm>
#include <cmath>

#include "harness/model/component.h"
#include "harness/ops/lazy.h"

namespace ablate {
namespace {

constexpr int64_t kGateChannels = 12;

class ValueEmbedding final : public AttentionHook {
 public:
  ValueEmbedding(const Site& site, const Options&)
      : channels_(std::min(kGateChannels, site.dims.width)) {
    const bool pools = site.config().components[static_cast<size_t>(Slot::kStack)].kind == "funnel";
    if (site.task().vocabulary == 0 || (pools && !site.causal())) {
      site.NotApplicable("a value embedding needs a token at each position");
      return;
    }
    table_ =
        site.Declare("table", {site.task().vocabulary, site.key_heads * site.dims.head_width},
                     Init::Normal(1 / std::sqrt(site.dims.width)).As(ParameterRole::kEmbedding));
    gate_ = Linear(site / "gate", channels_, site.key_heads,
                   Init::Custom([](int64_t, Random& random) { return 0.02 * random.Uniform(); },
                                "0.02 * torch.rand({shape})"));
  }

  Tensor Values(const AttentionInputs& in, Context& context) const override {
    const Lazy gate(gate_(Slice(in.x, -1, 0, channels_)).Reshaped(in.v.shape().With(-1, 1)));
    const Lazy rows(GatherRows(table_, context.tokens).Reshaped(in.v.shape()));
    return (Lazy(in.v) + 3 * Apply(Function::kSigmoid, gate) * rows).Evaluate();
  }

 private:
  int64_t channels_;
  Parameter table_;
  Linear gate_;
};

const bool kRegistered = Register<ValueEmbedding>(
    {.name = "value_embedding", .summary = "A trained vector for each token joins the values."});

}  // namespace
}  // namespace ablate
