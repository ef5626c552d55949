// Multi-head latent attention (DeepSeek-AI 2024). Keys and values are projected from one narrow,
// normalised vector, and so may queries be. The position scheme rotates only a further part of each
// query and key, and all heads share that part of the key. Scores are scaled by a query's whole
// width.
//
// Hooks see the parts that are not rotated. Decoding keeps whole keys and values, not the latents.

#include <algorithm>
#include <cmath>
#include <string_view>

#include "harness/model/component.h"
#include "harness/ops/restride.h"
#include "variants/mixer/attention_core.h"

namespace ablate {
namespace {

// To a normalised vector of `rank`; with a rank of 0, x itself.
class LowRank {
 public:
  LowRank() = default;
  LowRank(const Site& site, int64_t rank, double epsilon) : epsilon_(epsilon) {
    if (rank == 0) return;
    down_ = Linear(site, site.dims.width, rank);
    gain_ = site.Declare("gain", {rank}, Init::Constant(1));
  }

  Tensor operator()(const Tensor& x) const {
    return down_ ? RmsNormalize(down_(x), gain_, epsilon_) : x;
  }

 private:
  double epsilon_ = 0;
  Linear down_;
  Parameter gain_;
};

int64_t SizeOf(const Options& options, std::string_view name, int64_t fallback) {
  return options.Has(name) ? options.Int(name) : fallback;
}

class LatentAttention final : public Mixer {
 public:
  LatentAttention(const Site& site, const Options& options)
      : heads_(site.dims.heads),
        rotary_width_(SizeOf(options, "rotary_width", (site.dims.head_width + 3) / 4 * 2)),
        core_(site.WithDims({site.dims.width, heads_, rotary_width_, site.dims.ffn_width}),
              {.scale = site.ScoreScale(site.dims.head_width + rotary_width_), .rotates = false}),
        hooks_(site, heads_) {
    if (core_.position_effect() == PositionEffect::kReadsQueries) {
      site.NotApplicable(
          "the position scheme adds to keys and values, which here are of two widths");
    }
    const int64_t width = site.dims.width;
    const int64_t inner = heads_ * site.dims.head_width;
    const int64_t rank = SizeOf(options, "rank", std::max<int64_t>(1, width / 4));
    const int64_t query_rank = options.Int("query_rank");
    const int64_t query_input = query_rank > 0 ? query_rank : width;
    latent_ = LowRank(site / "latent", rank, options.Real("epsilon"));
    query_latent_ = LowRank(site / "query_latent", query_rank, options.Real("epsilon"));
    query_ = Linear(site / "query", query_input, inner, Role::kQuery);
    key_ = Linear(site / "key", rank, inner, Role::kKey);
    value_ = Linear(site / "value", rank, inner, Role::kValue);
    rotary_query_ =
        Linear(site / "rotary_query", query_input, heads_ * rotary_width_, Role::kQuery);
    rotary_key_ = Linear(site / "rotary_key", width, rotary_width_, Role::kKey);
    out_ = Linear(site / "out", inner, width, Role::kMixerOut);
  }

  Tensor Forward(const Tensor& x, Context& context) const override {
    const Tensor latent = latent_(x);
    const Tensor asking = query_latent_(x);
    const AttentionInputs in =
        hooks_.Inputs({x, SplitHeads(query_(asking), heads_), SplitHeads(key_(latent), heads_),
                       SplitHeads(value_(latent), heads_)},
                      context);
    const Tensor rotary_q =
        core_.position().Rotate(SplitHeads(rotary_query_(asking), heads_), context);
    const Tensor rotary_k = core_.position().Rotate(SplitHeads(rotary_key_(x), 1), context);
    const Tensor q = Concat(in.q, rotary_q, 3);
    const Tensor k = Concat(in.k, Expand(rotary_k, rotary_q.shape()), 3);
    const Tensor read = core_(q, k, in.v, context, hooks_.Scores(in, context));
    return out_(MergeHeads(hooks_.Output(read, in, context)));
  }

  bool DecodesStepwise() const override { return true; }

 private:
  int64_t heads_, rotary_width_;
  AttentionCore core_;
  AttentionHooks hooks_;
  LowRank latent_, query_latent_;
  Linear query_, key_, value_, rotary_query_, rotary_key_, out_;
};

const bool kRegistered = Register<LatentAttention>(
    {.name = "latent_attention",
     .summary = "Attention whose keys and values come from one narrow vector.",
     .options = {
         {"rank", OptionType::kInt, "",
          "The width of that vector. By default, a quarter of the model's.", 1, 1 << 20},
         {"query_rank", OptionType::kInt, "0", "The same for queries, or 0 for none.", 0, 1 << 20},
         {"rotary_width", OptionType::kInt, "",
          "The rotated part of a head. By default, half of head_width.", 1, 1 << 16},
         {"epsilon", OptionType::kReal, "1e-6", "The ε of the latents' norms.", 1e-30},
     }});

}  // namespace
}  // namespace ablate
