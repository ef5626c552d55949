#ifndef VARIANTS_STACK_STACK_END_H_
#define VARIANTS_STACK_STACK_END_H_

#include "harness/model/component.h"

namespace ablate {

// How a stack ends: the final norm, if the model has one, and dropout.
class StackEnd {
 public:
  explicit StackEnd(const Site& stack) : dropout_(stack / "end") {
    if (stack.config().final_norm) norm_ = stack.Make<Norm>("final_norm");
  }

  States operator()(const Tensor& x, const Context& context) const {
    return {dropout_(norm_ ? norm_(x) : x, context), context.lengths};
  }

 private:
  Part<Norm> norm_;
  Dropout dropout_;
};

}  // namespace ablate

#endif  // VARIANTS_STACK_STACK_END_H_
