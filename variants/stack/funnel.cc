// Funnel Transformer (Dai et al. 2020). The encoder's layers fall into stages, and between stages
// each pair of neighbours is replaced by its mean; an odd last token stays as it is. A decoder is
// plain, and attends to the short result. An encoder that predicts at each position repeats its
// result to full length and adds the first stage's.
//
// The paper pools only the queries in a stage's first layer, and has two more layers after the
// repeat. Here positions are renumbered after pooling, and the parameters are the baseline's.

#include <algorithm>
#include <vector>

#include "harness/model/component.h"
#include "harness/ops/top_k.h"
#include "variants/stack/blocks.h"
#include "variants/stack/stack_end.h"

namespace ablate {
namespace {

// x [batch, length, ...] → [batch, ⌈length / 2⌉, ...]
Tensor MeansOfPairs(const Tensor& x, const Indices& lengths) {
  const int64_t batch = x.dim(0);
  const int64_t length = x.dim(1);
  const int64_t half = (length + 1) / 2;
  const Indices places = Arange(half).Reshaped({half, 1}) * 2 + Arange(2);
  const Indices starts = Arange(batch).Reshaped({batch, 1, 1}) * length;
  const Indices pairs = starts + Min(places, lengths.Reshaped({batch, 1, 1}) - 1);
  const Tensor rows = x.Reshaped({batch * length, x.size() / (batch * length)});
  return WeightedRows(rows, pairs, Full(pairs.shape(), 0.5)).Reshaped(x.shape().With(1, half));
}

// Halves x, and all that the context holds for each position.
Tensor Pool(const Tensor& x, Context& context) {
  const Indices lengths = context.lengths;
  for (auto& [name, carried] : context.carried) {
    if (carried.shape().rank() > 2 && carried.dim(0) == x.dim(0) && carried.dim(1) == x.dim(1)) {
      carried = MeansOfPairs(carried, lengths);
    }
  }
  for (Tensor& stream : context.streams) stream = MeansOfPairs(stream, lengths);
  context.lengths = (lengths + 1) / 2;
  return MeansOfPairs(x, lengths);
}

// Undoes that many poolings by repeating.
Tensor Repeat(const Tensor& x, int64_t poolings, int64_t length) {
  const Indices starts = Arange(x.dim(0)).Reshaped({x.dim(0), 1}) * x.dim(1);
  const Indices ids = starts + Arange(length) / (int64_t{1} << poolings);
  return GatherRows(x.Reshaped({x.shape().rows(), x.dim(2)}), ids);
}

class Funnel final : public Stack {
 public:
  Funnel(const Site& site, const Options& options)
      : end_(site),
        blocks_(site),
        stages_(site.causal() ? 1 : std::min(options.Int("stages"), blocks_.layers())),
        restores_length_(site.config().architecture == Architecture::kEncoder &&
                         !IsPooled(site.task().prediction)) {
    if (site.config().architecture == Architecture::kDecoder) {
      site.NotApplicable("a funnel needs an encoder: pooling would show a decoder its future");
    }
    if (blocks_.layers() == 1) site.NotApplicable("a funnel pools between layers, so needs two");
  }

  StackResult Forward(const Tensor& x, Context& context) const override {
    std::vector<Tensor> layers = {x};
    States first_stage = {.lengths = context.lengths};
    for (int64_t layer = 0; layer < blocks_.layers(); ++layer) {
      const bool pools = layer > 0 && Stage(layer) > Stage(layer - 1);
      layers.push_back(
          blocks_(layer, pools ? Pool(layers.back(), context) : layers.back(), context));
      if (Stage(layer) == 0) first_stage.values = layers.back();
    }
    if (!restores_length_) return {end_(layers.back(), context), layers};
    context.lengths = first_stage.lengths;
    const Tensor repeated = Repeat(layers.back(), stages_ - 1, x.dim(1));
    return {end_(first_stage.values + repeated, context), layers};
  }

  bool DecodesStepwise() const override { return true; }

 private:
  int64_t Stage(int64_t layer) const { return layer * stages_ / blocks_.layers(); }

  StackEnd end_;
  Blocks blocks_;
  int64_t stages_;
  bool restores_length_;
};

const bool kRegistered =
    Register<Funnel>({.name = "funnel",
                      .summary = "The encoder halves its sequence between stages.",
                      .options = {{"stages", OptionType::kInt, "3",
                                   "Stages, but no more than there are layers.", 2, 32}}});

}  // namespace
}  // namespace ablate
