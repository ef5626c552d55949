// Relative position vectors (Shaw et al. 2018). With r = key - query, clipped to ±max_distance, a
// query meets k + keys[r] and reads v + values[r]. Each layer has its own tables, which its heads
// share; a causal layer has no rows for r above 0.
//
// The tables are stored divided by √width, for the reason given in relative_bias.cc.

#include <cmath>

#include "harness/model/component.h"
#include "harness/ops/offsets.h"

namespace ablate {
namespace {

class RelativeVectors final : public AttentionPosition {
 public:
  RelativeVectors(const Site& layer, int64_t clip)
      : clip_(clip),
        offsets_(layer.causal() ? clip + 1 : 2 * clip + 1),
        scale_(layer.TableScale()) {
    const int64_t width = layer.dims.head_width;
    const Init glorot =
        Init::Uniform(std::sqrt(6.0 / (offsets_ + width)) / scale_).As(ParameterRole::kPosition);
    keys_ = layer.Declare("relative_keys", {offsets_, width}, glorot);
    values_ = layer.Declare("relative_values", {offsets_, width}, glorot);
  }

  bool NeedsScores() const override { return true; }

  Tensor ScoreTerm(const Tensor& q, int64_t keys, const Context& context) const override {
    return SpreadOverKeys(MatMulTransposed(q, keys_ * scale_), keys, clip_ - context.offset);
  }

  Tensor ValueTerm(const Tensor& weights, const Context& context) const override {
    return MatMul(SumByOffset(weights, offsets_, clip_ - context.offset), values_ * scale_);
  }

 private:
  int64_t clip_, offsets_;
  double scale_;
  Parameter keys_, values_;
};

class Shaw final : public Position {
 public:
  Shaw(const Site&, const Options& options) : clip_(options.Int("max_distance")) {}

  std::shared_ptr<const AttentionPosition> ForAttention(const Site& layer) override {
    return std::make_shared<RelativeVectors>(layer, clip_);
  }

 private:
  int64_t clip_;
};

const bool kRegistered = Register<Shaw>(
    {.name = "shaw",
     .summary = "A trained vector for each distance, added to keys and to values.",
     .options = {
         {"max_distance", OptionType::kInt, "16", "Greater distances count as this.", 1, 4096},
     }});

}  // namespace
}  // namespace ablate
