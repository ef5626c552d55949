#include "variants/mixer/attention_core.h"

#include "harness/ops/cache.h"
#include "harness/ops/restride.h"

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

Site WithWindow(Site site, int64_t window) {
  site.window = window;
  return site;
}

}  // namespace

AttentionCore::AttentionCore(const Site& site, const AttentionSettings& settings)
    : settings_(settings),
      path_(site.path()),
      causal_(site.causal() && !settings.cross),
      position_(site, settings.cross
                          ? std::make_shared<AttentionPosition>()
                          : site.position().ForAttention(WithWindow(site, settings.window))),
      dropout_(site) {}

Tensor AttentionCore::operator()(const Tensor& q, const Tensor& k, const Tensor& v,
                                 Context& context, const ScoreChanges& changes) const {
  if (position_.NeedsScores() || context.on_attention || changes.scores || changes.weights) {
    return Combine(Weights(Scores(q, k, context, changes), context, changes), v, context);
  }
  const Tensor queries = Rotated(q, context);
  // The fused op never reads past a row's length, so its keys may have room to grow.
  const auto remember = [&](const Tensor& x) {
    if (context.decoding == nullptr || settings_.cross || changes.terms.levels) {
      return Remember(x, context);
    }
    Tensor& cache = context.decoding->Next();
    WriteToCache(x, context.offset, cache);
    return cache;
  };
  const Tensor keys = remember(Rotated(k, context));
  const Tensor values = remember(v);
  return Attend(queries, keys, values, Mask(q.dim(1), keys.dim(1), context, changes),
                {.scale = settings_.scale,
                 .soft_cap = settings_.soft_cap,
                 .dropout = dropout_.rate(context),
                 .noise = dropout_.noise(context)});
}

Tensor AttentionCore::Scores(const Tensor& q, const Tensor& k, Context& context,
                             const ScoreChanges& changes) const {
  const Tensor queries = SwapAxes(Rotated(q, context) * settings_.scale, 1, 2);
  const Tensor keys = ForEachGroup(Remember(Rotated(k, context), context));
  const Tensor scores = ByHead(BatchMatMul(ByGroup(queries, k.dim(2)), keys, {.b = true}));
  const Tensor term = position_.ScoreTerm(queries, scores.dim(3), context);
  const Tensor whole = term ? scores + term : scores;
  return changes.scores ? changes.scores(whole) : whole;
}

Tensor AttentionCore::Weights(const Tensor& scores, const Context& context,
                              const ScoreChanges& changes) const {
  const double cap = settings_.soft_cap;
  const Tensor capped = cap > 0 ? Apply(Function::kTanh, scores * (1 / cap)) * cap : scores;
  const AttentionMask mask = Mask(scores.dim(2), scores.dim(3), context, changes);
  if (context.on_scores) context.on_scores(path_, MaskedScores(capped, mask));
  if (!changes.weights) return AttentionWeights(capped, mask);
  const Tensor masked = MaskedScores(capped, mask);
  if (!mask.terms.sinks) return changes.weights(masked);
  const Tensor sinks =
      Expand(mask.terms.sinks.Reshaped({scores.dim(1), 1, 1}), masked.shape().With(3, 1));
  return Slice(changes.weights(Concat(masked, sinks, 3)), 3, 0, scores.dim(3));
}

Tensor AttentionCore::Combine(const Tensor& weights, const Tensor& v, Context& context) const {
  if (context.on_attention) context.on_attention(path_, weights);
  const Tensor kept = dropout_(weights, context);
  const Tensor values = ForEachGroup(Remember(v, context));
  const Tensor mixed = ByHead(BatchMatMul(ByGroup(kept, v.dim(2)), values));
  const Tensor term = position_.ValueTerm(kept, context);
  return SwapAxes(term ? mixed + term : mixed, 1, 2);
}

Tensor AttentionCore::Remember(const Tensor& x, Context& context) const {
  if (context.decoding == nullptr || settings_.cross) return x;
  Tensor& all = context.decoding->Next();
  return all = Concat(all, x, 1);
}

AttentionMask AttentionCore::Mask(int64_t queries, int64_t keys, const Context& context,
                                  const ScoreChanges& changes) const {
  if (settings_.cross) return {.key_lengths = context.memory.lengths};
  return {.key_lengths = context.lengths,
          .visibility = {causal_, settings_.window, context.offset},
          .bias = position_.OffsetBias(queries, keys, context),
          .terms = changes.terms};
}

Tensor AttentionCore::Rotated(const Tensor& x, const Context& context) const {
  return settings_.rotates ? position_.Rotate(x, context) : x;
}

}  // namespace ablate
