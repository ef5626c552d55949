// T5's relative bias (Raffel et al. 2020): a trained number for each head and bucket of key -
// query, added to the scores. Half the buckets are exact and the rest grow logarithmically.
//
// The table is stored divided by √width. Adam moves an entry by about the learning rate a step,
// which is too little for a logit in a short run.

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "harness/model/component.h"

namespace ablate {
namespace {

// The least distance in each bucket after the first, among `buckets` for one direction.
std::vector<double> BucketEdges(int64_t buckets, int64_t farthest) {
  const int64_t exact = buckets / 2;
  std::vector<double> edges;
  const double span = std::log(static_cast<double>(farthest) / exact);
  for (int64_t distance = 0; distance <= farthest; ++distance) {
    // The nudge keeps a distance on a bucket's very edge, such as 16 or 32, from rounding down.
    const double far =
        exact + (buckets - exact) * std::log(static_cast<double>(distance) / exact) / span + 1e-9;
    const double bucket = distance < exact ? distance : std::min<double>(buckets - 1, far);
    edges.resize(static_cast<size_t>(bucket), static_cast<double>(distance));
  }
  return edges;
}

class BucketBias final : public AttentionPosition {
 public:
  BucketBias(const Site& site, std::string_view name, const Options& options)
      : heads_(site.dims.heads),
        causal_(site.causal()),
        scale_(options.Bool("scaled") ? site.TableScale() : 1),
        per_direction_(options.Int("buckets") / (causal_ ? 1 : 2)),
        edges_(BucketEdges(per_direction_, options.Int("max_distance"))) {
    const int64_t buckets = options.Int("buckets");
    const Init glorot = Init::Uniform(std::sqrt(6.0 / (heads_ + buckets)));
    table_ = site.Declare(name, {heads_, buckets},
                          glorot.Times(1 / scale_).As(ParameterRole::kPosition));
  }

  Tensor OffsetBias(int64_t queries, int64_t keys, const Context& context) const override {
    const int64_t offsets = queries + keys - 1;
    const Indices ahead = Arange(offsets, 1 - context.offset - queries);
    const Indices buckets = causal_ ? Bucketize(ahead * -1, edges_)
                                    : Bucketize(Abs(ahead), edges_) + (ahead >= 1) * per_direction_;
    return Pick(table_ * scale_, Expand(buckets, {heads_, offsets}));
  }

 private:
  int64_t heads_;
  bool causal_;
  double scale_;
  int64_t per_direction_;
  std::vector<double> edges_;
  Parameter table_;
};

class RelativeBias final : public Position {
 public:
  RelativeBias(const Site& site, const Options& options) : options_(options) {
    if (options.Int("max_distance") <= options.Int("buckets") / 2) {
      site.Reject("relative_bias needs a max_distance above half its buckets");
    }
  }

  std::shared_ptr<const AttentionPosition> ForAttention(const Site& layer) override {
    if (!options_.Bool("shared")) {
      return std::make_shared<BucketBias>(layer, "relative_bias", options_);
    }
    const int64_t heads = layer.dims.heads;
    std::shared_ptr<BucketBias>& bias = shared_[{layer.side(), heads}];
    if (!bias) {
      const std::string suffix = heads == layer.config().heads ? "" : absl::StrCat("_", heads);
      bias = std::make_shared<BucketBias>(layer.InStack(layer.side()).WithDims(layer.dims),
                                          "relative_bias" + suffix, options_);
    }
    return bias;
  }

 private:
  Options options_;
  std::map<std::pair<Side, int64_t>, std::shared_ptr<BucketBias>> shared_;  // by head count too
};

const bool kRegistered = Register<RelativeBias>(
    {.name = "relative_bias",
     .summary = "A trained bias on attention scores, by head and bucket of distance.",
     .options = {
         {"shared", OptionType::kBool, "true", "One table for each stack, not for each layer."},
         {"buckets", OptionType::kInt, "32", "Buckets, for both directions together.", 4, 4096},
         {"max_distance", OptionType::kInt, "128", "Where the last bucket starts.", 3, 1e6},
         {"scaled", OptionType::kBool, "true", "Multiply the table by the root of the width."},
     }});

}  // namespace
}  // namespace ablate
