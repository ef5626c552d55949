// Hashed bigram embeddings (modded-nanogpt 2026): before each block the stream gains
// λ E[(36313 token xor 27191 previous) mod (5 V - 1)] for a vocabulary of V. The first position
// reads the last row. E starts at 0, and each layer's λ at 0.1.

#include <algorithm>
#include <string>

#include "harness/model/component.h"
#include "harness/ops/lazy.h"
#include "variants/mixer/depthwise.h"

namespace ablate {
namespace {

class BigramHash final : public BlockHook {
 public:
  BigramHash(const Site& site, const Options&)
      : key_(site.path()), rows_(5 * site.task().vocabulary) {
    if (rows_ == 0) {
      site.NotApplicable("bigrams need tokens");
      return;
    }
    table_ = site.Declare("table", {rows_, site.dims.width},
                          Init::Constant(0).As(ParameterRole::kEmbedding));
    amounts_ = site.Declare("amounts", {site.config().layers}, Init::Constant(0.1));
  }

  Tensor Input(const Tensor& x, Context& context) const override {
    context.carried[key_] = GatherRows(table_, Hashes(context));
    return x;
  }

  Tensor Before(const Tensor& x, int64_t layer, Context& context) const override {
    return (Lazy(x) + Lazy(Slice(amounts_, 0, layer, 1)) * Lazy(context.carried[key_])).Evaluate();
  }

 private:
  Indices Hashes(Context& context) const {
    const Indices previous = ToIndices(Delay(ToFloats(context.tokens + 1), 1, context)) - 1;
    const Indices hashes = HashPairs(context.tokens, previous, 36313, 27191, rows_ - 1);
    return Where(previous >= 0, hashes, rows_ - 1);
  }

  std::string key_;
  int64_t rows_;
  Parameter table_, amounts_;
};

const bool kRegistered = Register<BigramHash>(
    {.name = "bigram_hash",
     .summary = "A trained vector for each hashed pair of tokens joins the stream."});

}  // namespace
}  // namespace ablate
