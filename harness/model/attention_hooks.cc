#include "harness/model/attention_hooks.h"

#include <algorithm>
#include <string_view>
#include <utility>

namespace ablate {
namespace {

using OnScores = AttentionHook::OnScores;

void Replace(Tensor& tensor, Tensor changed, std::string_view point) {
  CHECK_SHAPES(changed.shape() == tensor.shape(), "a hook turns the ", point, " ", tensor.shape(),
               " into ", changed.shape());
  tensor = std::move(changed);
}

}  // namespace

AttentionHooks::AttentionHooks(const Site& attention, int64_t key_heads) {
  Site site = attention / "hooks";
  site.key_heads = key_heads;
  for (const HookChoice& hook : site.config().hooks) {
    if (hook.on_blocks() || std::ranges::count(hook.layers, site.layer()) == 0) continue;
    hooks_.push_back(site.Make<AttentionHook>(hook.name, hook.choice));
  }
  if (Count(OnScores::kNormalizes) > 1) site.Reject("two hooks cannot both replace the softmax");
}

int64_t AttentionHooks::Count(OnScores effect) const {
  return std::ranges::count(hooks_, effect, [](const auto& hook) { return hook->on_scores(); });
}

bool AttentionHooks::change_scores() const {
  return Count(OnScores::kNothing) < std::ssize(hooks_);
}

AttentionInputs AttentionHooks::Inputs(AttentionInputs in, Context& context) const {
  const ProfileZone zone(SlotName(Slot::kHook));
  for (const auto& hook : hooks_) Replace(in.q, hook->Queries(in, context), "queries");
  for (const auto& hook : hooks_) Replace(in.k, hook->Keys(in, context), "keys");
  for (const auto& hook : hooks_) Replace(in.v, hook->Values(in, context), "values");
  return in;
}

ScoreChanges AttentionHooks::Scores(const AttentionInputs& in, Context& context) const {
  const ProfileZone zone(SlotName(Slot::kHook));
  ScoreChanges changes;
  for (const auto& hook : hooks_) {
    if (hook->on_scores() == OnScores::kAddsTerms) hook->AddTerms(changes.terms, in, context);
    if (hook->on_scores() != OnScores::kNormalizes) continue;
    changes.weights = [&hook](const Tensor& scores) { return hook->Weights(scores); };
  }
  if (Count(OnScores::kChanges) == 0) return changes;
  changes.scores = [this, &in, &context](Tensor scores) {
    const ProfileZone inner(SlotName(Slot::kHook));
    for (const auto& hook : hooks_) {
      if (hook->on_scores() != OnScores::kChanges) continue;
      Replace(scores, hook->Scores(scores, in, context), "scores");
    }
    return scores;
  };
  return changes;
}

Tensor AttentionHooks::Output(Tensor output, const AttentionInputs& in, Context& context) const {
  const ProfileZone zone(SlotName(Slot::kHook));
  for (const auto& hook : hooks_) Replace(output, hook->Output(output, in, context), "output");
  return output;
}

}  // namespace ablate
