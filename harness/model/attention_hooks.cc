#include "harness/model/attention_hooks.h"

#include <algorithm>
#include <string_view>
#include <utility>

namespace ablate {
namespace {

void Replace(Tensor& tensor, Tensor changed, std::string_view point) {
  CHECK_SHAPES(changed.shape() == tensor.shape(), "a hook turns the ", point, " ", tensor.shape(),
               " into ", changed.shape());
  tensor = std::move(changed);
}

}  // namespace

AttentionHooks::AttentionHooks(const Site& attention, int64_t key_heads) {
  const Site site = attention.WithKeyHeads(key_heads) / "hooks";
  for (const HookChoice& hook : site.config().hooks) {
    if (std::ranges::count(hook.layers, site.layer()) == 0) continue;
    hooks_.push_back(site.Make<AttentionHook>(hook.name, hook.choice));
  }
}

AttentionInputs AttentionHooks::Inputs(AttentionInputs in, Context& context) const {
  const ProfileZone zone(SlotName(Slot::kHook));
  for (const auto& hook : hooks_) Replace(in.q, hook->Queries(in, context), "queries");
  for (const auto& hook : hooks_) Replace(in.k, hook->Keys(in, context), "keys");
  for (const auto& hook : hooks_) Replace(in.v, hook->Values(in, context), "values");
  return in;
}

bool AttentionHooks::change_scores() const {
  return std::ranges::any_of(hooks_, [](const auto& hook) { return hook->ChangesScores(); });
}

AttentionHooks::ScoreChange AttentionHooks::Scores(const AttentionInputs& in,
                                                   Context& context) const {
  if (!change_scores()) return nullptr;
  return [this, &in, &context](Tensor scores) {
    const ProfileZone zone(SlotName(Slot::kHook));
    for (const auto& hook : hooks_) {
      if (hook->ChangesScores()) Replace(scores, hook->Scores(scores, in, context), "scores");
    }
    return scores;
  };
}

Tensor AttentionHooks::Output(Tensor output, const AttentionInputs& in, Context& context) const {
  const ProfileZone zone(SlotName(Slot::kHook));
  for (const auto& hook : hooks_) Replace(output, hook->Output(output, in, context), "output");
  return output;
}

}  // namespace ablate
