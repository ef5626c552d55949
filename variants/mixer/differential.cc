// Differential attention (Ye et al. 2024). Neighbouring heads make a pair, with weights A₁ and A₂
// and one value v of twice the width, and give (1 - λ₀) · RMSNorm((A₁ - λ A₂) v), where
// λ = exp(q₁ · k₁) - exp(q₂ · k₂) + λ₀ for four trained vectors, and λ₀ = 0.8 - 0.6 exp(-0.3
// layer). Each of the two maps keeps its own head's position bias.

#include <cmath>

#include "harness/model/component.h"
#include "variants/mixer/attention_core.h"

namespace ablate {
namespace {

constexpr double kNormEpsilon = 1e-5;

class DifferentialAttention final : public Mixer {
 public:
  DifferentialAttention(const Site& site, const Options&)
      : heads_(site.dims.heads),
        core_(site, {.scale = site.ScoreScale(site.dims.head_width)}),
        hooks_(site, heads_) {
    if (heads_ % 2 != 0) site.NotApplicable("differential attention needs an even number of heads");
    if (core_.position_effect() == PositionEffect::kReadsQueries) {
      site.NotApplicable(
          "the position scheme adds to one head's values, and differential attention's span two");
    }
    const int64_t width = site.dims.width;
    const int64_t head_width = site.dims.head_width;
    query_ = Linear(site / "query", width, heads_ * head_width, Role::kQuery);
    key_ = Linear(site / "key", width, heads_ * head_width, Role::kKey);
    value_ = Linear(site / "value", width, heads_ * head_width, Role::kValue);
    out_ = Linear(site / "out", heads_ * head_width, width, Role::kMixerOut);
    const Init vectors = Init::Normal(0.1).As(ParameterRole::kGain);  // so without weight decay
    lambda_query_ = site.Declare("lambda_query", {2, head_width}, vectors);
    lambda_key_ = site.Declare("lambda_key", {2, head_width}, vectors);
    gain_ = site.Declare("gain", {2 * head_width}, Init::Constant(1));
  }

  Tensor Forward(const Tensor& x, Context& context) const override {
    const Tensor q = SplitHeads(query_(x), heads_);
    const Tensor k = SplitHeads(key_(x), heads_);
    const AttentionInputs in = hooks_.Inputs({x, q, k, SplitHeads(value_(x), heads_)}, context);
    const Tensor v = SplitHeads(MergeHeads(in.v), heads_ / 2);
    const Tensor v_for_both = Concat(v, v, 3).Reshaped(v.shape().With(2, heads_));
    const Shape in_pairs = v.shape().With(3, 2).Appended(v.dim(3));
    const Tensor reads =
        core_(in.q, in.k, v_for_both, context, hooks_.Scores(in, context)).Reshaped(in_pairs);

    const double start = 0.8 - 0.6 * std::exp(-0.3 * context.layer);
    const Tensor signs = Concat(Full({1, 1}, 1), Lambda(start) * -1, 0);
    const Tensor difference = Sum(reads * signs, 3).Reshaped(v.shape());
    const Tensor normed = RmsNormalize(difference, gain_ * (1 - start), kNormEpsilon);
    return out_(MergeHeads(hooks_.Output(normed.Reshaped(q.shape()), in, context)));
  }

  bool DecodesStepwise() const override { return true; }

 private:
  // [1, 1]
  Tensor Lambda(double start) const {
    const Tensor terms = Apply(Function::kExp, Sum(lambda_query_ * lambda_key_, 1));
    const Tensor first = Slice(terms, 0, 0, 1);
    return first - Slice(terms, 0, 1, 1) + start;
  }

  int64_t heads_;
  AttentionCore core_;
  AttentionHooks hooks_;
  Linear query_, key_, value_, out_;
  Parameter lambda_query_, lambda_key_, gain_;
};

const bool kRegistered = Register<DifferentialAttention>(
    {.name = "differential_attention",
     .summary = "Each pair of heads subtracts one attention map from the other."});

}  // namespace
}  // namespace ablate
