#ifndef HARNESS_MODEL_ATTENTION_HOOKS_H_
#define HARNESS_MODEL_ATTENTION_HOOKS_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "harness/model/site.h"
#include "harness/model/slots.h"

namespace ablate {

// What a layer's hooks do between its scores and its weights. Each part may be absent.
struct ScoreChanges {
  ScoreTerms terms;
  std::function<Tensor(const Tensor&)> scores, weights;  // as AttentionHook's
};

// All the hooks of one self-attention layer. At each point they act in the configuration's order.
class AttentionHooks {
 public:
  AttentionHooks() = default;
  AttentionHooks(const Site& attention, int64_t key_heads);

  bool empty() const { return hooks_.empty(); }
  bool change_scores() const;

  // With the queries, then the keys, then the values changed.
  AttentionInputs Inputs(AttentionInputs in, Context& context) const;

  // The result refers to the arguments.
  ScoreChanges Scores(const AttentionInputs& in, Context& context) const;

  Tensor Output(Tensor output, const AttentionInputs& in, Context& context) const;

 private:
  int64_t Count(AttentionHook::OnScores effect) const;

  std::vector<Part<AttentionHook>> hooks_;
};

}  // namespace ablate

#endif  // HARNESS_MODEL_ATTENTION_HOOKS_H_
