// Linear attention (Katharopoulos et al. 2020): with φ = ELU + 1, each head gives
// φ(q_i) · Σ_j φ(k_j) v_jᵀ / (φ(q_i) · Σ_j φ(k_j) + ε), over j ≤ i if causal. Its cost is linear in
// the length, and decoding keeps only the two sums. There are no scores to bias or weights to drop.
// Rotary positions turn φ(q) and φ(k) in the numerator alone (Su et al. 2021).

#include "harness/ops/linear_attention.h"

#include <memory>

#include "harness/model/component.h"
#include "variants/position/effect.h"

namespace ablate {
namespace {

constexpr double kEpsilon = 1e-6;

// Σ_j k_j v_jᵀ: [batch, heads, width, value_width]
Tensor Summarize(const Tensor& k, const Tensor& v) {
  const Tensor keys = SwapAxes(k, 1, 2);
  return BatchMatMul(keys, SwapAxes(v, 1, 2), {.a = true});
}

Tensor Read(const Tensor& q, const Tensor& summary) {
  return SwapAxes(BatchMatMul(SwapAxes(q, 1, 2), summary), 1, 2);
}

class LinearAttention final : public Mixer {
 public:
  LinearAttention(const Site& site, const Options&)
      : heads_(site.dims.heads),
        causal_(site.causal()),
        position_(site, site.position().ForAttention(site)),
        hooks_(site, heads_) {
    if (hooks_.change_scores()) {
      site.NotApplicable("a hook changes attention's scores, which linear attention never forms");
    }
    const PositionEffect effect = position_.effect();
    if (effect != PositionEffect::kNone && effect != PositionEffect::kRotates) {
      site.NotApplicable(
          "the position scheme adds to attention's scores, which linear attention never forms; "
          "choose rope, sinusoidal, learned or none");
    }
    const int64_t width = site.dims.width;
    const int64_t inner = heads_ * site.dims.head_width;
    query_ = Linear(site / "query", width, inner, Role::kQuery);
    key_ = Linear(site / "key", width, inner, Role::kKey);
    value_ = Linear(site / "value", width, inner, Role::kValue);
    out_ = Linear(site / "out", inner, width, Role::kMixerOut);
  }

  Tensor Forward(const Tensor& x, Context& context) const override {
    const AttentionInputs in =
        hooks_.Inputs({x, SplitHeads(query_(x), heads_), SplitHeads(key_(x), heads_),
                       SplitHeads(value_(x), heads_)},
                      context);
    const Tensor q = Features(in.q);
    const Tensor all_k = MergeHeads(Features(in.k));
    const Tensor k = SplitHeads(causal_ ? all_k : all_k * context.Mask(x), heads_);
    const Tensor& v = in.v;
    const Tensor turned_q = position_.Rotate(q, context);
    const Tensor sums = WeightedSums(turned_q, position_.Rotate(k, context), v, context);
    const Tensor totals = WeightedSums(q, k, Full(v.shape().With(3, 1), 1), context);
    return out_(MergeHeads(hooks_.Output(sums / (totals + kEpsilon), in, context)));
  }

  bool DecodesStepwise() const override { return true; }

 private:
  static Tensor Features(const Tensor& x) { return Apply(Function::kElu, x) + 1; }

  // Σ_j (q_i · k_j) v_j
  Tensor WeightedSums(const Tensor& q, const Tensor& k, const Tensor& v, Context& context) const {
    if (!causal_) return Read(q, Summarize(k, v));
    Tensor sums = AttendLinearly(q, k, v);
    if (context.decoding == nullptr) return sums;
    Tensor& past = context.decoding->Next();
    if (past) sums = sums + Read(q, past);
    past = past ? past + Summarize(k, v) : Summarize(k, v);
    return sums;
  }

  int64_t heads_;
  bool causal_;
  PositionPart position_;
  AttentionHooks hooks_;
  Linear query_, key_, value_, out_;
};

const bool kRegistered = Register<LinearAttention>(
    {.name = "linear_attention",
     .summary = "Attention without a softmax, at a cost linear in the length."});

}  // namespace
}  // namespace ablate
