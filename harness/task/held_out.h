#ifndef HARNESS_TASK_HELD_OUT_H_
#define HARNESS_TASK_HELD_OUT_H_

#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "harness/task/task.h"

// A task shows its held-out examples only to a predictor. These get at them for any task.
namespace ablate {

// The tokens, classes or values that a model scores at each place.
int64_t OutputsPerPlace(const TaskShape& task);

// Zeros, in the layout that `batch` asks for.
Predictions BlankPredictions(const Batch& batch);

// Answers by a function, and generates nothing.
class FunctionPredictor final : public Predictor {
 public:
  explicit FunctionPredictor(std::function<Predictions(const Batch&)> predict = BlankPredictions)
      : predict_(std::move(predict)) {}

  Predictions Predict(const Batch& batch) override { return predict_(batch); }
  std::vector<std::vector<int32_t>> Generate(const Batch& prompts, int64_t, int32_t) override;

  bool was_asked_to_generate() const { return was_asked_to_generate_; }

 private:
  std::function<Predictions(const Batch&)> predict_;
  bool was_asked_to_generate_ = false;
};

// The batches on which the task scores its test split, in its order.
std::vector<Batch> TestBatches(const Task& task);

// Its rows in order, at most `most_rows` to a part.
std::vector<Batch> CutIntoParts(const Batch& batch, int64_t most_rows);

// An even sample of the batches' rows.
std::vector<Batch> SampleRows(const std::vector<Batch>& batches, int64_t most_rows);

// Means over the scored places; NaN if there are none.
struct MeanScores {
  double loss = 0;
  double accuracy = 0;  // means nothing for real values
};

MeanScores ScoreBatches(std::span<const Batch> batches, Predictor& model);

}  // namespace ablate

#endif  // HARNESS_TASK_HELD_OUT_H_
