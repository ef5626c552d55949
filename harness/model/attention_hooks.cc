#include "harness/model/attention_hooks.h"
#include "harness/tensor/graph.h"

#include <algorithm>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

namespace ablate {
namespace {

using OnScores = AttentionHook::OnScores;

// `last` is what the hook has at this point besides `in`.
auto CallHook(const Part<AttentionHook>& hook, std::string_view point, const AttentionInputs& in,
              const CallArgument& last, const auto& body) {
  return RecordCall(hook->callee, point, {last, {"x", in.x}, {"q", in.q}, {"k", in.k}, {"v", in.v}},
                    body);
}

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
  for (const auto& [point, tensor, change] : {std::tuple("queries", &in.q, &AttentionHook::Queries),
                                              {"keys", &in.k, &AttentionHook::Keys},
                                              {"values", &in.v, &AttentionHook::Values}}) {
    for (const auto& hook : hooks_) {
      Replace(*tensor,
              CallHook(hook, point, in, {}, [&] { return (hook.get()->*change)(in, context); }),
              point);
    }
  }
  return in;
}

ScoreChanges AttentionHooks::Scores(const AttentionInputs& in, Context& context) const {
  const ProfileZone zone(SlotName(Slot::kHook));
  ScoreChanges changes;
  for (const auto& hook : hooks_) {
    if (hook->on_scores() == OnScores::kAddsTerms) {
      CallHook(hook, "terms", in, {}, [&] {
        hook->AddTerms(changes.terms, in, context);
        return std::vector{changes.terms.sinks, changes.terms.levels};
      });
    }
    if (hook->on_scores() != OnScores::kNormalizes) continue;
    changes.weights = [&hook](const Tensor& scores) {
      return RecordCall(hook->callee, "weights", {{"scores", scores}},
                        [&] { return hook->Weights(scores); });
    };
  }
  if (Count(OnScores::kChanges) == 0) return changes;
  changes.scores = [this, &in, &context](Tensor scores) {
    const ProfileZone inner(SlotName(Slot::kHook));
    for (const auto& hook : hooks_) {
      if (hook->on_scores() != OnScores::kChanges) continue;
      const auto change = [&] { return hook->Scores(scores, in, context); };
      Replace(scores, CallHook(hook, "scores", in, {"scores", scores}, change), "scores");
    }
    return scores;
  };
  return changes;
}

Tensor AttentionHooks::Output(Tensor output, const AttentionInputs& in, Context& context) const {
  const ProfileZone zone(SlotName(Slot::kHook));
  for (const auto& hook : hooks_) {
    const auto change = [&] { return hook->Output(output, in, context); };
    Replace(output, CallHook(hook, "output", in, {"o", output}, change), "output");
  }
  return output;
}

}  // namespace ablate
