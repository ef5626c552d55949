#ifndef HARNESS_MODEL_READOUT_H_
#define HARNESS_MODEL_READOUT_H_

#include <cstdint>
#include <vector>

#include "harness/model/context.h"
#include "harness/model/layers.h"
#include "harness/model/site.h"
#include "harness/task/batch.h"

namespace ablate {

// The places in Batch::targets that are scored. Only those go through the output layer.
struct ScoredPlaces {
  explicit ScoredPlaces(const Batch& batch);

  ScoredPlaces Part(int64_t begin, int64_t count) const;

  // Padded with kUnscored to one of a few counts, so that the products' sizes recur.
  std::vector<int32_t> places;
};

// The mean over each row of scores and wanted [count, values].
Losses SquaredError(const Tensor& scores, const Tensor& wanted);

// A model's last step, from its states to what the task predicts.
class Readout {
 public:
  explicit Readout(const Site& root);

  // A vector for each entry of Batch::targets: [entries, width].
  Tensor Features(const States& states) const;

  // features [count, width] → [count, vocabulary, classes or values]
  Tensor Scores(const Tensor& features) const;

  // The features of the scored places.
  Tensor Select(const States& states, const ScoredPlaces& scored) const;

  // For each scored place, from its features (in training) or from its scores.
  Losses TrainingLosses(const Tensor& features, const Batch& batch, const ScoredPlaces& scored,
                        double progress = 0) const;
  Losses LossesOf(const Tensor& scores, const Batch& batch, const ScoredPlaces& scored) const;

  // The training losses of a model that predicts tokens. targets [count, 1 + targets_ahead()]
  Losses TokenLosses(const Tensor& features, const Indices& targets, double progress) const;
  int64_t targets_ahead() const { return output_ ? output_->TargetsAhead() : 0; }

 private:
  Prediction prediction_;
  bool causal_;
  double scale_;         // of the features, under muP
  Part<Output> output_;  // for tokens
  Linear head_;          // for the rest
};

}  // namespace ablate

#endif  // HARNESS_MODEL_READOUT_H_
