#include "harness/model/readout.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "harness/ops/arithmetic.h"
#include "harness/ops/indexing.h"
#include "harness/ops/integers.h"
#include "harness/tensor/graph.h"

namespace ablate {
namespace {

Indices AsIndices(const ScoredPlaces& scored) {
  return Indices::Filled({std::ssize(scored.places)}, [&](std::span<int32_t> places) {
    std::ranges::copy(scored.places, places.begin());
  });
}

// For each place its own target, then those of `ahead` more positions of its row.
Indices Targets(const Batch& batch, const ScoredPlaces& scored, int64_t ahead = 0) {
  return Indices::Filled({std::ssize(scored.places), 1 + ahead}, [&](std::span<int32_t> targets) {
    auto next = targets.begin();
    for (const int32_t place : scored.places) {
      *next++ = place == kUnscored ? kUnscored : batch.targets[place];
      for (int64_t i = 1; i <= ahead; ++i) {
        const bool in_row =
            place != kUnscored && place % batch.input.length + i < batch.input.length;
        *next++ = in_row ? batch.targets[place + i] : kUnscored;
      }
    }
  });
}

}  // namespace

ScoredPlaces::ScoredPlaces(const Batch& batch) {
  for (int32_t place = 0; place < std::ssize(batch.targets); ++place) {
    if (batch.targets[place] != kUnscored) places.push_back(place);
  }
  const size_t grain = std::max<size_t>(16, std::bit_floor(places.size()) / 8);
  const size_t padded = std::max(grain, (places.size() + grain - 1) / grain * grain);
  places.resize(std::min(padded, batch.targets.size()), kUnscored);
}

ScoredPlaces ScoredPlaces::Part(int64_t begin, int64_t count) const {
  ScoredPlaces part = *this;
  part.places.assign(places.begin() + begin, places.begin() + begin + count);
  return part;
}

Readout::Readout(const Site& root)
    : prediction_(root.task().prediction),
      causal_(root.causal()),
      scale_(1 / root.config().WidthRatio()) {
  if (prediction_ != Prediction::kTokens) {
    const Site head = root / "head";
    head_ = Linear(head, root.dims.width, root.task().outputs,
                   head.OutputInit(Role::kOther, root.dims.width), true);
  } else if (root.embedding() == nullptr) {
    root.Reject("a task that predicts tokens needs a vocabulary");
  } else {
    output_ = root.Make<Output>("output");
  }
}

Tensor Readout::Features(const States& states) const {
  const Tensor& h = states.values;
  const int64_t batch = h.dim(0);
  const int64_t length = h.dim(1);
  Tensor flat = h.Reshaped({batch * length, h.dim(2)});
  if (!IsPooled(prediction_)) return flat;
  if (causal_) return GatherRows(flat, Arange(batch) * length + states.lengths - 1);
  const Tensor mask = LengthMask(states.lengths, 0, length);
  return Sum(h * (mask / Sum(mask, 1)), 1).Reshaped({batch, h.dim(2)});
}

Tensor Readout::Scores(const Tensor& features) const {
  const ProfileZone zone("output");
  const Tensor h = features * scale_;
  if (!output_) return head_(h);
  return RecordCall(output_->callee, "scores", {{"h", h}}, [&] { return output_->Scores(h); });
}

Tensor Readout::Select(const States& states, const ScoredPlaces& scored) const {
  const ProfileZone zone("output");
  Tensor features = Features(states);
  const auto every_place = std::views::iota(int64_t{0}, features.dim(0));
  if (std::ranges::equal(scored.places, every_place)) return features;
  return GatherRows(features, AsIndices(scored));
}

Losses Readout::TrainingLosses(const Tensor& features, const Batch& batch,
                               const ScoredPlaces& scored, double progress) const {
  if (!output_) return LossesOf(Scores(features), batch, scored);
  return TokenLosses(features, Targets(batch, scored, targets_ahead()), progress);
}

Losses Readout::TokenLosses(const Tensor& features, const Indices& targets, double progress) const {
  const ProfileZone zone("output");
  const Tensor h = features * scale_;
  return RecordCall(output_->callee, "losses", {{"h", h}, {"targets", targets}}, [&] {
    return targets_ahead() > 0 ? output_->LossAhead(h, targets, progress)
                               : output_->Loss(h, targets);
  });
}

Losses Readout::LossesOf(const Tensor& scores, const Batch& batch,
                         const ScoredPlaces& scored) const {
  const ProfileZone zone("output");
  if (!IsRealValued(prediction_)) return CrossEntropy(scores, Targets(batch, scored));
  const Tensor wanted =
      Tensor::Borrowed({std::ssize(batch.targets), scores.dim(1)}, batch.target_values.data());
  return SquaredError(scores, GatherRows(wanted, AsIndices(scored)));
}

Losses SquaredError(const Tensor& scores, const Tensor& wanted) {
  const Tensor error = scores - wanted;
  return {Sum(error * error, 1) * (1.0 / scores.dim(1))};
}

}  // namespace ablate
