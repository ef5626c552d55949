// RMSNorm on queries and keys across all their heads (OLMo Team 2024), or on each head's queries,
// keys and values (Zhuo et al. 2025).

#include <string_view>

#include "harness/model/component.h"

namespace ablate {
namespace {

class HeadNorm final : public AttentionHook {
 public:
  HeadNorm(const Site& site, const Options& options) : epsilon_(options.Real("epsilon")) {
    const auto declare = [&](std::string_view name, int64_t heads) {
      const int64_t width = site.dims.head_width * (options.Bool("across_heads") ? heads : 1);
      return (site / name).Declare("gain", {width}, Init::Constant(1));
    };
    query_gain_ = declare("query", site.dims.heads);
    key_gain_ = declare("key", site.key_heads);
    if (options.Bool("values")) value_gain_ = declare("value", site.key_heads);
  }

  Tensor Queries(const AttentionInputs& in, Context&) const override {
    return Normed(in.q, query_gain_);
  }
  Tensor Keys(const AttentionInputs& in, Context&) const override {
    return Normed(in.k, key_gain_);
  }
  Tensor Values(const AttentionInputs& in, Context&) const override {
    return Normed(in.v, value_gain_);
  }

 private:
  Tensor Normed(const Tensor& x, const Tensor& gain) const {
    if (!gain) return x;
    return RmsNormalize(x.Reshaped({x.size() / gain.size(), gain.size()}), gain, epsilon_)
        .Reshaped(x.shape());
  }

  double epsilon_;
  Parameter query_gain_, key_gain_, value_gain_;
};

const bool kRegistered = Register<HeadNorm>(
    {.name = "head_norm",
     .summary = "RMSNorm on queries and keys.",
     .options = {{"across_heads", OptionType::kBool, "false", "One norm over all heads."},
                 {"values", OptionType::kBool, "false", "On the values too."},
                 {"epsilon", OptionType::kReal, "1e-6", "Added to the mean square.", 1e-30}}});

}  // namespace
}  // namespace ablate
