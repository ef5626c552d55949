#ifndef HARNESS_MODEL_ATTENTION_HOOKS_H_
#define HARNESS_MODEL_ATTENTION_HOOKS_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "harness/model/site.h"
#include "harness/model/slots.h"

namespace ablate {

// All the hooks of one self-attention layer. At each point they act in the configuration's order.
class AttentionHooks {
 public:
  using ScoreChange = std::function<Tensor(const Tensor& scores)>;

  AttentionHooks() = default;
  AttentionHooks(const Site& attention, int64_t key_heads);

  // With the queries, then the keys, then the values changed.
  AttentionInputs Inputs(AttentionInputs in, Context& context) const;

  bool change_scores() const;

  // Null unless change_scores(). It refers to its arguments.
  ScoreChange Scores(const AttentionInputs& in, Context& context) const;

  Tensor Output(Tensor output, const AttentionInputs& in, Context& context) const;

 private:
  std::vector<Part<AttentionHook>> hooks_;
};

}  // namespace ablate

#endif  // HARNESS_MODEL_ATTENTION_HOOKS_H_
