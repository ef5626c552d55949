// Synthesizer (Tay et al. 2021): attention whose scores Z do not compare two tokens.
//   dense:       Z_ij = relu(q_i) · table_j, with one table for all heads
//   random:      Z_ij = table_ij, for each head
//   factorized:  Z_ij = rows_i · columns_j, for each head
// With the dot product S, the scores are S + Z, or (1 - α) S + α Z with one α = σ(a) in each layer.
// Masks and position biases apply as usual.
//
// Mesh TensorFlow indexes both factors by key; ours are the paper's. Random and factorized scores
// and `a` are stored divided by √width, for the reason given in relative_bias.cc.

#include <algorithm>
#include <cmath>

#include "harness/model/component.h"
#include "variants/mixer/attention_core.h"

namespace ablate {
namespace {

// The synthetic scores Z.
class ScoreTables {
 public:
  ScoreTables(const Site& site, const Options& options)
      : dense_(options.Text("scores") == "dense"), scale_(dense_ ? 1 : site.TableScale()) {
    const int64_t length = site.PositionTableRows();
    const int64_t heads = site.dims.heads;
    const bool factorized = options.Text("scores") == "factorized";
    if (options.Has("rank") && !factorized) site.Reject("only a factorized synthesizer has a rank");
    if (dense_) {
      const int64_t width = site.dims.head_width;
      table_ = site.Declare("table", {length, width},
                            site.MatrixInit(Role::kOther, width).As(ParameterRole::kPosition));
    } else if (factorized) {
      const int64_t rank = options.Has("rank") ? options.Int("rank")
                                               : std::max<int64_t>(1, site.config().head_width / 4);
      const Init glorot =
          Init::Uniform(std::sqrt(6.0 / (length + rank) / scale_)).As(ParameterRole::kPosition);
      table_ = site.Declare("rows", {heads, length, rank}, glorot);
      columns_ = site.Declare("columns", {heads, length, rank}, glorot);
    } else {
      const Init glorot =
          Init::Uniform(std::sqrt(3.0 / length) / scale_).As(ParameterRole::kPosition);
      table_ = site.Declare("table", {heads, length, length}, glorot);
    }
  }

  bool read_queries() const { return dense_; }

  // `weight` · Z, [batch or 1, heads, count, offset + count]. `weight` is one number, or absent.
  Tensor operator()(const Tensor& q, int64_t offset, int64_t count, const Tensor& weight) const {
    const auto weigh = [&](const Tensor& x) { return weight ? x * (weight * scale_) : x * scale_; };
    const int64_t keys = offset + count;
    if (dense_) {
      const Tensor hidden = SwapAxes(Apply(Function::kRelu, q), 1, 2);
      return MatMulTransposed(hidden, weigh(Slice(table_, 0, 0, keys)));
    }
    const Tensor rows = Slice(table_, 1, offset, count);
    const Tensor z = columns_ ? BatchMatMul(rows, Slice(columns_, 1, 0, keys), {.b = true})
                              : Slice(rows, 2, 0, keys);
    return weigh(z).Reshaped({1, z.dim(0), count, keys});
  }

 private:
  bool dense_;
  double scale_;
  Parameter table_, columns_;
};

Site WithOwnHeads(const Site& site, const Options& options) {
  Dims dims = site.dims;
  if (options.Has("heads")) dims.heads = options.Int("heads");
  if (options.Has("head_width")) dims.head_width = options.Int("head_width");
  return site.WithDims(dims);
}

class Synthesizer final : public Mixer {
 public:
  Synthesizer(const Site& given, const Options& options)
      : Synthesizer(WithOwnHeads(given, options), options, options.Text("dot_product")) {}

  Tensor Forward(const Tensor& x, Context& context) const override {
    const Tensor q = query_ ? SplitHeads(query_(x), heads_) : Tensor();
    const Tensor alpha = alpha_ ? Apply(Function::kSigmoid, alpha_ * scale_) : Tensor();
    Tensor scores = tables_(q, context.offset, x.dim(1), alpha);
    if (key_) {
      const Tensor k = SplitHeads(key_(x), heads_);
      scores = scores + core_.Scores(alpha ? q * (1 - alpha) : q, k, context);
    }
    const Tensor weights = core_.Weights(scores, context);
    return out_(MergeHeads(core_.Combine(weights, SplitHeads(value_(x), heads_), context)));
  }

  bool DecodesStepwise() const override { return true; }

 private:
  Synthesizer(const Site& site, const Options& options, std::string_view dot_product)
      : heads_(site.dims.heads),
        scale_(site.TableScale()),
        core_(site, {.scale = site.ScoreScale(site.dims.head_width)}),
        tables_(site, options) {
    const int64_t width = site.dims.width;
    const int64_t inner = heads_ * site.dims.head_width;
    if (dot_product != "none") key_ = Linear(site / "key", width, inner, Role::kKey);
    if (key_ || tables_.read_queries()) query_ = Linear(site / "query", width, inner, Role::kQuery);
    value_ = Linear(site / "value", width, inner, Role::kValue);
    out_ = Linear(site / "out", inner, width, Role::kMixerOut);
    if (dot_product == "mixed") alpha_ = site.Declare("alpha", {1}, Init::Constant(0));
    const PositionEffect effect = core_.position_effect();
    if (!key_ && (effect == PositionEffect::kRotates || effect == PositionEffect::kReadsQueries)) {
      site.NotApplicable(
          "the position scheme acts on the product of queries and keys, which this synthesizer "
          "lacks");
    }
  }

  int64_t heads_;
  double scale_;
  AttentionCore core_;
  ScoreTables tables_;
  Linear query_, key_, value_, out_;
  Parameter alpha_;
};

const bool kRegistered = Register<Synthesizer>(
    {.name = "synthesizer",
     .summary = "Attention whose scores come from one token, or from positions alone.",
     .options = {
         {.name = "scores",
          .type = OptionType::kText,
          .fallback = "dense",
          .doc = "Predicted from each query, a trained table, or a low-rank table.",
          .choices = "dense|random|factorized"},
         {.name = "dot_product",
          .type = OptionType::kText,
          .fallback = "none",
          .doc = "Whether the usual scores are added too, or mixed in by a trained share.",
          .choices = "none|added|mixed"},
         {"rank", OptionType::kInt, "",
          "Of a factorized table; by default, a quarter of the model's head_width.", 1, 4096},
         {"heads", OptionType::kInt, "", "By default, the model's.", 1, 4096},
         {"head_width", OptionType::kInt, "", "By default, the model's.", 1, 4096},
     }});

}  // namespace
}  // namespace ablate
