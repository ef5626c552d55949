// Multi-head attention (Vaswani et al. 2017): out(softmax(q kᵀ / √head_width) v), over the stack's
// own sequence or over the encoder's.

#include <cmath>
#include <type_traits>
#include <vector>

#include "harness/model/component.h"
#include "variants/mixer/attention_core.h"

namespace ablate {
namespace {

template <typename Interface>
class Attention final : public Interface {
 public:
  Attention(const Site& site, const Options& options)
      : heads_(site.dims.heads),
        key_heads_(options.Has("kv_heads") ? options.Int("kv_heads") : heads_),
        core_(site, {.cross = kCross, .scale = 1 / std::sqrt(site.dims.head_width)}) {
    if (heads_ % key_heads_ != 0) site.Reject("attention's kv_heads must divide its heads");
    const int64_t width = site.dims.width;
    const int64_t head_width = site.dims.head_width;
    const bool bias = options.Bool("bias");
    query_ = Linear(site / "query", width, heads_ * head_width, Role::kQuery, bias);
    key_ = Linear(site / "key", width, key_heads_ * head_width, Role::kKey, bias);
    value_ = Linear(site / "value", width, key_heads_ * head_width, Role::kValue, bias);
    out_ = Linear(site / "out", heads_ * head_width, width, Role::kMixerOut, bias);
  }

  Tensor Forward(const Tensor& x, Context& context) const override {
    const Tensor q = SplitHeads(query_(x), heads_);
    const Tensor k = Project(key_, x, context);
    const Tensor v = Project(value_, x, context);
    return out_(MergeHeads(core_(q, k, v, context)));
  }

  bool DecodesStepwise() const override { return true; }

 private:
  static constexpr bool kCross = std::is_same_v<Interface, CrossAttention>;

  // Keys or values. The memory's are the same at every step of decoding.
  Tensor Project(const Linear& projection, const Tensor& x, Context& context) const {
    if (!kCross) return SplitHeads(projection(x), key_heads_);
    Tensor fresh;
    Tensor& kept = context.decoding != nullptr ? context.decoding->Next() : fresh;
    if (!kept) kept = SplitHeads(projection(context.memory.values), key_heads_);
    return kept;
  }

  int64_t heads_, key_heads_;
  AttentionCore core_;
  Linear query_, key_, value_, out_;
};

std::vector<OptionSpec> SharedOptions() {
  return {
      {"kv_heads", OptionType::kInt, "", "Heads of keys and values; by default, all.", 1},
      {"bias", OptionType::kBool, "false", "Add a bias after each projection."},
  };
}

const bool kRegistered =
    Register<Attention<Mixer>>({.name = "attention",
                                .summary = "Multi-head self-attention.",
                                .options = SharedOptions()}) &&
    Register<Attention<CrossAttention>>({.name = "attention",
                                         .summary = "Multi-head attention to the encoder.",
                                         .options = SharedOptions()});

}  // namespace
}  // namespace ablate
