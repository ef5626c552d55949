#ifndef VARIANTS_STACK_BLOCKS_H_
#define VARIANTS_STACK_BLOCKS_H_

#include <cstdint>
#include <vector>

#include "absl/strings/str_cat.h"
#include "harness/model/component.h"

namespace ablate {

// A stack's blocks: one for each layer, or one that all layers share.
class Blocks {
 public:
  explicit Blocks(const Site& stack, bool shared = false) : layers_(stack.config().layers) {
    if (shared) RefuseLayerChoices(stack);
    for (int64_t layer = 0; layer < (shared ? 1 : layers_); ++layer) {
      blocks_.push_back(stack.InLayer(layer).Make<Block>(""));
    }
  }

  int64_t layers() const { return layers_; }

  // A shared block may be used more often than there are layers.
  Tensor operator()(int64_t layer, const Tensor& x, Context& context) const {
    context.layer = layer;
    return blocks_[layer % blocks_.size()](x, context);
  }

 private:
  void RefuseLayerChoices(const Site& stack) const {
    for (const LayerChoice& rule : stack.config().by_layer) {
      if (rule.side.value_or(stack.side()) != stack.side()) continue;
      if (std::ssize(rule.layers) == layers_) continue;
      stack.Reject(absl::StrCat("the layers share one block, so '", rule.choice.kind,
                                "' cannot be in only some of them"));
    }
  }

  int64_t layers_;
  std::vector<Part<Block>> blocks_;
};

}  // namespace ablate

#endif  // VARIANTS_STACK_BLOCKS_H_
