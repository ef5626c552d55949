#ifndef VARIANTS_STACK_BLOCKS_H_
#define VARIANTS_STACK_BLOCKS_H_

#include <algorithm>
#include <cstdint>
#include <string_view>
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
    for (const HookChoice& hook : stack.config().hooks) {
      if (!hook.on_blocks()) continue;
      hooks_.push_back({(stack / "hooks").Make<BlockHook>(hook.name, hook.choice), hook.layers});
    }
  }

  int64_t layers() const { return layers_; }

  // A shared block may be used more often than there are layers.
  Tensor operator()(int64_t layer, const Tensor& x, Context& context) const {
    context.layer = layer;
    const ProfileZone zone(SlotName(Slot::kHook));
    const int64_t own = layer % layers_;
    Tensor y = x;
    const auto call = [&](const Hook& hook, std::string_view point, const auto& body) {
      y = RecordCall(hook.part->callee, point, {{"x", y}}, body);
    };
    for (const Hook& hook : hooks_) {
      if (layer == 0) call(hook, "input", [&] { return hook.part->Input(y, context); });
    }
    for (const Hook& hook : hooks_) {
      if (hook.ActsIn(own))
        call(hook, "before", [&] { return hook.part->Before(y, own, context); });
    }
    y = blocks_[layer % blocks_.size()](y, context);
    for (const Hook& hook : hooks_) {
      if (hook.ActsIn(own)) call(hook, "after", [&] { return hook.part->After(y, own, context); });
    }
    return y;
  }

 private:
  struct Hook {
    Part<BlockHook> part;
    std::vector<int64_t> layers;

    bool ActsIn(int64_t layer) const { return std::ranges::count(layers, layer) > 0; }
  };

  void RefuseLayerChoices(const Site& stack) const {
    for (const HookChoice& hook : stack.config().hooks) {
      if (hook.on_blocks() || std::ssize(hook.layers) == layers_) continue;
      stack.Reject(absl::StrCat("the layers share one block, so the hook '", hook.name,
                                "' cannot be in only some of them"));
    }
    for (const LayerChoice& rule : stack.config().by_layer) {
      if (rule.side.value_or(stack.side()) != stack.side()) continue;
      if (std::ssize(rule.layers) == layers_) continue;
      stack.Reject(absl::StrCat("the layers share one block, so '", rule.choice.kind,
                                "' cannot be in only some of them"));
    }
  }

  int64_t layers_;
  std::vector<Part<Block>> blocks_;
  std::vector<Hook> hooks_;
};

}  // namespace ablate

#endif  // VARIANTS_STACK_BLOCKS_H_
