// The embedding skip (modded-nanogpt 2024): before each block x becomes a x + b N(e), where e is
// the stack's input and N an RMSNorm without a gain. Each layer's a starts at 1, and its b at 0.

#include <string>

#include "harness/model/component.h"
#include "harness/ops/lazy.h"

namespace ablate {
namespace {

class EmbeddingSkip final : public BlockHook {
 public:
  EmbeddingSkip(const Site& site, const Options&)
      : key_(site.path()),
        kept_(site.Declare("kept", {site.config().layers}, Init::Constant(1))),
        added_(site.Declare("added", {site.config().layers}, Init::Constant(0))) {}

  Tensor Input(const Tensor& x, Context& context) const override {
    context.carried[key_] = RmsNormalize(x, {}, 1e-6);
    return x;
  }

  Tensor Before(const Tensor& x, int64_t layer, Context& context) const override {
    const Lazy skipped = Lazy(Slice(added_, 0, layer, 1)) * Lazy(context.carried[key_]);
    return (Lazy(Slice(kept_, 0, layer, 1)) * Lazy(x) + skipped).Evaluate();
  }

 private:
  std::string key_;
  Parameter kept_, added_;
};

const bool kRegistered = Register<EmbeddingSkip>(
    {.name = "embedding_skip", .summary = "The stack's input joins the stream before each block."});

}  // namespace
}  // namespace ablate
