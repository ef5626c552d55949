#include "variants/mixer/attention_core.h"

namespace ablate {
namespace {

// [batch, length, groups, width] → [batch, groups, 1, length, width], to meet ByGroup's heads.
Tensor ForEachGroup(const Tensor& x) {
  return SwapAxes(x, 1, 2).Reshaped({x.dim(0), x.dim(2), 1, x.dim(1), x.dim(3)});
}

// [batch, heads, m, n] → [batch, groups, heads / groups, m, n], and back.
Tensor ByGroup(const Tensor& x, int64_t groups) {
  return x.Reshaped({x.dim(0), groups, x.dim(1) / groups, x.dim(2), x.dim(3)});
}
Tensor ByHead(const Tensor& x) {
  return x.Reshaped({x.dim(0), x.dim(1) * x.dim(2), x.dim(3), x.dim(4)});
}

}  // namespace

AttentionCore::AttentionCore(const Site& site, const AttentionSettings& settings)
    : settings_(settings),
      path_(site.path()),
      causal_(site.causal() && !settings.cross),
      position_(settings.cross ? std::make_shared<AttentionPosition>()
                               : site.position().ForAttention(site)),
      dropout_(site) {}

Tensor AttentionCore::operator()(const Tensor& q, const Tensor& k, const Tensor& v,
                                 Context& context,
                                 const AttentionHooks::ScoreChange& change) const {
  if (position_->NeedsScores() || context.on_attention || change) {
    return Combine(Weights(Scores(q, k, context, change), context), v, context);
  }
  const Tensor queries = position_->Rotate(q, context);
  const Tensor keys = Remember(position_->Rotate(k, context), context);
  const Tensor values = Remember(v, context);
  return Attend(queries, keys, values, Mask(q.dim(1), keys.dim(1), context),
                {.scale = settings_.scale,
                 .soft_cap = settings_.soft_cap,
                 .dropout = dropout_.rate(context),
                 .noise = dropout_.noise(context)});
}

Tensor AttentionCore::Scores(const Tensor& q, const Tensor& k, Context& context,
                             const AttentionHooks::ScoreChange& change) const {
  const Tensor queries = SwapAxes(position_->Rotate(q, context) * settings_.scale, 1, 2);
  const Tensor keys = ForEachGroup(Remember(position_->Rotate(k, context), context));
  const Tensor scores = ByHead(BatchMatMul(ByGroup(queries, k.dim(2)), keys, {.b = true}));
  const Tensor term = position_->ScoreTerm(queries, scores.dim(3), context);
  const Tensor whole = term ? scores + term : scores;
  return change ? change(whole) : whole;
}

Tensor AttentionCore::Weights(const Tensor& scores, const Context& context) const {
  const double cap = settings_.soft_cap;
  const Tensor capped = cap > 0 ? Apply(Function::kTanh, scores * (1 / cap)) * cap : scores;
  return AttentionWeights(capped, Mask(scores.dim(2), scores.dim(3), context));
}

Tensor AttentionCore::Combine(const Tensor& weights, const Tensor& v, Context& context) const {
  if (context.on_attention) context.on_attention(path_, weights);
  const Tensor kept = dropout_(weights, context);
  const Tensor values = ForEachGroup(Remember(v, context));
  const Tensor mixed = ByHead(BatchMatMul(ByGroup(kept, v.dim(2)), values));
  const Tensor term = position_->ValueTerm(kept, context);
  return SwapAxes(term ? mixed + term : mixed, 1, 2);
}

Tensor AttentionCore::Remember(const Tensor& x, Context& context) const {
  if (context.decoding == nullptr || settings_.cross) return x;
  Tensor& all = context.decoding->Next();
  return all = Concat(all, x, 1);
}

AttentionMask AttentionCore::Mask(int64_t queries, int64_t keys, const Context& context) const {
  if (settings_.cross) return {.key_lengths = context.memory.lengths};
  return {.key_lengths = context.lengths,
          .visibility = {causal_, settings_.window, context.offset},
          .bias = position_->OffsetBias(queries, keys, context)};
}

}  // namespace ablate
