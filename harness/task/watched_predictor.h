#ifndef HARNESS_TASK_WATCHED_PREDICTOR_H_
#define HARNESS_TASK_WATCHED_PREDICTOR_H_

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "harness/task/held_out.h"
#include "harness/task/predictor.h"

namespace ablate {

// Lets its owner follow a task's evaluation, and cut it short. Before each call it asks `proceed`,
// giving the call's size in positions. On a no it answers with blanks, so the scores mean nothing.
class WatchedPredictor final : public Predictor {
 public:
  WatchedPredictor(Predictor& model, std::function<bool(int64_t positions)> proceed)
      : model_(model), proceed_(std::move(proceed)) {}

  Predictions Predict(const Batch& batch) override {
    return Proceeds(Positions(batch)) ? model_.Predict(batch) : BlankPredictions(batch);
  }

  std::vector<std::vector<int32_t>> Generate(const Batch& prompts, int64_t most_tokens,
                                             int32_t end_token) override {
    if (Proceeds(Positions(prompts) + prompts.rows() * most_tokens)) {
      return model_.Generate(prompts, most_tokens, end_token);
    }
    return std::vector<std::vector<int32_t>>(prompts.rows());
  }

  // Cancelled if any answer was blank.
  absl::Status status() const { return cut_short_ ? absl::CancelledError() : absl::OkStatus(); }

 private:
  bool Proceeds(int64_t positions) {
    const bool proceeds = proceed_(positions);
    cut_short_ = cut_short_ || !proceeds;
    return proceeds;
  }

  static int64_t Positions(const Batch& batch) {
    return batch.rows() * (batch.source.length + batch.input.length);
  }

  Predictor& model_;
  std::function<bool(int64_t)> proceed_;
  bool cut_short_ = false;
};

}  // namespace ablate

#endif  // HARNESS_TASK_WATCHED_PREDICTOR_H_
