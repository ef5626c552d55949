#include "harness/task/held_out.h"

#include <algorithm>

namespace ablate {

int64_t OutputsPerPlace(const TaskShape& task) {
  return task.prediction == Prediction::kTokens ? task.vocabulary : task.outputs;
}

Predictions BlankPredictions(const Batch& batch) {
  return {.losses = std::vector<float>(batch.targets.size()),
          .choices = std::vector<int32_t>(batch.targets.size()),
          .values = std::vector<float>(batch.target_values.size())};
}

std::vector<std::vector<int32_t>> FunctionPredictor::Generate(const Batch& prompts, int64_t,
                                                              int32_t) {
  was_asked_to_generate_ = true;
  return std::vector<std::vector<int32_t>>(prompts.rows());
}

std::vector<Batch> TestBatches(const Task& task) {
  std::vector<Batch> batches;
  FunctionPredictor recorder(
      [&](const Batch& batch) { return BlankPredictions(batches.emplace_back(batch)); });
  task.Evaluate(Split::kTest, recorder);
  return batches;
}

std::vector<Batch> CutIntoParts(const Batch& batch, int64_t most_rows) {
  std::vector<Batch> parts;
  for (int64_t first = 0; first < batch.rows(); first += most_rows) {
    parts.push_back(batch.Rows(first, std::min(batch.rows(), first + most_rows)));
  }
  return parts;
}

std::vector<Batch> SampleRows(const std::vector<Batch>& batches, int64_t most_rows) {
  int64_t all = 0;
  for (const Batch& batch : batches) all += batch.rows();
  const int64_t wanted = std::min(all, most_rows);
  std::vector<Batch> sample;
  for (int64_t seen = 0; const Batch& batch : batches) {
    std::vector<int64_t> chosen;
    for (int64_t row = 0; row < batch.rows(); ++row, ++seen) {
      if ((seen + 1) * wanted / all > seen * wanted / all) chosen.push_back(row);
    }
    if (!chosen.empty()) sample.push_back(batch.Rows(chosen));
  }
  return sample;
}

MeanScores ScoreBatches(std::span<const Batch> batches, Predictor& model) {
  MeanScores sums;
  double scored = 0;
  for (const Batch& batch : batches) {
    const Predictions predictions = model.Predict(batch);
    for (const float loss : predictions.losses) sums.loss += loss;
    for (size_t i = 0; i < predictions.choices.size(); ++i) {
      sums.accuracy += predictions.choices[i] == batch.targets[i] ? 1 : 0;
    }
    scored += static_cast<double>(batch.CountScored());
  }
  return {sums.loss / scored, sums.accuracy / scored};
}

}  // namespace ablate
