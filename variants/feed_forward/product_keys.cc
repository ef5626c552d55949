// Product key memory (Lample et al. 2019). Each head's query is split in halves, and each half is
// scored against its own n keys. Slot a · n + b scores the sum of the first half's a and the second
// half's b. The result is the sum over heads of the best slots' values, weighted by the softmax of
// their scores.
//
// The paper batch-normalises queries, which mixes positions; here each half is layer-normalised.
// It also trains the values at a higher rate; here they are stored divided by √width.

#include <algorithm>
#include <cmath>

#include "harness/model/component.h"
#include "harness/ops/top_k.h"

namespace ablate {
namespace {

class ProductKeys final : public FeedForward {
 public:
  ProductKeys(const Site& site, const Options& options)
      : heads_(options.Int("heads")), scale_(site.TableScale()) {
    const int64_t width = site.dims.width;
    const int64_t keys =
        options.Has("keys") ? options.Int("keys") : std::lround(2 * std::sqrt(site.dims.ffn_width));
    const int64_t half =
        options.Has("key_width") ? options.Int("key_width") : std::max<int64_t>(4, width / 4);
    chosen_ = options.Has("chosen") ? options.Int("chosen") : std::min<int64_t>(8, keys);
    if (chosen_ > keys) site.Reject("product keys cannot choose more slots than a half has keys");
    query_ = Linear(site / "query", width, heads_ * 2 * half, Role::kOther, true);
    keys_ = site.Declare("keys", {heads_ * 2, keys, half}, Init::Uniform(1 / std::sqrt(half)));
    values_ = site.Declare("values", {keys * keys, width}, site.MatrixInit(Role::kTable, width));
  }

  Tensor Forward(const Tensor& x, Context&) const override {
    const int64_t tokens = x.shape().rows();
    const Tensor query = query_(x.Reshaped({tokens, x.dim(-1)}));
    const Tensor halves = LayerNormalize(SplitHeads(query, heads_ * 2), {}, {}, 1e-6);
    const Tensor scores = SwapAxes(BatchMatMul(SwapAxes(halves, 0, 1), keys_, {.b = true}), 0, 1);
    const BestPairs best = TopPairs(scores.Reshaped({tokens, heads_, 2, scores.dim(-1)}), chosen_);
    const Shape reads = x.shape().With(-1, heads_ * chosen_);
    const Tensor weights = Softmax(best.sums) * scale_;
    return WeightedRows(values_, best.pairs.Reshaped(reads), weights.Reshaped(reads));
  }

  bool DecodesStepwise() const override { return true; }

 private:
  int64_t heads_, chosen_;
  double scale_;
  Linear query_;
  Parameter keys_, values_;
};

const bool kRegistered = Register<ProductKeys>(
    {.name = "product_keys",
     .summary = "A large table of values, of which each token reads a few.",
     .options = {
         {"heads", OptionType::kInt, "4", "Queries for each token.", 1, 4096},
         {"keys", OptionType::kInt, "",
          "Keys for each half of a query; by default 2 √ffn_width. Slots are its square.", 2,
          32768},
         {"key_width", OptionType::kInt, "", "The width of a half; by default, width / 4.", 3,
          65536},
         {"chosen", OptionType::kInt, "", "Slots that each head reads; by default 8.", 2},
     }});

}  // namespace
}  // namespace ablate
