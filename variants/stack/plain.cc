// One block after another, each with its own weights.

#include <vector>

#include "harness/model/component.h"
#include "variants/stack/stack_end.h"

namespace ablate {
namespace {

class Plain final : public Stack {
 public:
  Plain(const Site& site, const Options&) : end_(site) {
    for (int64_t layer = 0; layer < site.config().layers; ++layer) {
      blocks_.push_back(site.InLayer(layer).Make<Block>(""));
    }
  }

  StackResult Forward(const Tensor& x, Context& context) const override {
    std::vector<Tensor> layers = {x};
    for (context.layer = 0; context.layer < std::ssize(blocks_); ++context.layer) {
      layers.push_back(blocks_[context.layer](layers.back(), context));
    }
    return {end_(layers.back(), context), layers};
  }

  bool DecodesStepwise() const override { return true; }

 private:
  std::vector<Part<Block>> blocks_;
  StackEnd end_;
};

const bool kRegistered = Register<Plain>({.name = "plain", .summary = "One block after another."});

}  // namespace
}  // namespace ablate
