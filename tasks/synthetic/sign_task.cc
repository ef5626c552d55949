#include "tasks/synthetic/sign_task.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ablate {
namespace {

constexpr int64_t kBatchRows = 256;

}  // namespace

SignSample::SignSample(const SignGenerator& draw, int64_t count, Random random) {
  while (std::ssize(examples_) < count) examples_.push_back(draw(random));
}

Batch SignSample::Rows(int64_t first, int64_t most) const {
  Batch batch = {.input = {.length = std::ssize(examples_[0].tokens)}};
  for (int64_t i = first; i < std::min(first + most, std::ssize(examples_)); ++i) {
    const SignExample& example = examples_[i];
    batch.input.lengths.push_back(static_cast<int32_t>(batch.input.length));
    batch.input.tokens.insert(batch.input.tokens.end(), example.tokens.begin(),
                              example.tokens.end());
    batch.targets.push_back(0);
    batch.target_values.push_back(static_cast<float>(example.target));
  }
  return batch;
}

SignScores SignSample::Score(Predictor& model) const {
  std::vector<double> predictions;
  for (int64_t first = 0; first < std::ssize(examples_); first += kBatchRows) {
    const std::vector<float> values = model.Predict(Rows(first, kBatchRows)).values;
    predictions.insert(predictions.end(), values.begin(), values.end());
  }
  return Score(predictions);
}

SignScores SignSample::Score(const std::function<double(const SignExample&)>& rule) const {
  std::vector<double> predictions(examples_.size());
  std::ranges::transform(examples_, predictions.begin(), rule);
  return Score(predictions);
}

SignScores SignSample::Score(std::span<const double> predictions) const {
  double errors = 0;
  double overlap = 0;
  double power = 0;
  for (size_t i = 0; i < examples_.size(); ++i) {
    const SignExample& example = examples_[i];
    errors += std::pow(predictions[i] - example.expected, 2) + example.variance;
    overlap += predictions[i] * example.expected;
    power += example.expected * example.expected;
  }
  return {errors / static_cast<double>(examples_.size()), overlap / power};
}

SignTask::SignTask(SignGenerator draw, const Options& options)
    : info_{.shape = {.vocabulary = 2,
                      .prediction = Prediction::kRowValues,
                      .outputs = 1,
                      .max_length = options.Int("length")},
            .metric = "squared_error",
            .training_length = options.Int("length")},
      draw_(std::move(draw)),
      validation_(draw_, options.Int("held_out"), Random(0).Fork("validation")),
      test_(draw_, options.Int("held_out"), Random(0).Fork("test")) {}

Batch SignTask::TrainingBatch(Random random, int64_t step, int64_t rows) const {
  return SignSample(draw_, rows, random.Fork(step)).Rows(0, rows);
}

std::vector<Batch> SignTask::CurveBatches() const { return {validation_.Rows(0, kBatchRows)}; }

Scores SignTask::Evaluate(Split split, Predictor& model) const {
  const SignScores scores = (split == Split::kTest ? test_ : validation_).Score(model);
  return {
      .metrics = {{"squared_error", scores.squared_error}, {"learnability", scores.learnability}}};
}

std::vector<OptionSpec> SignOptions(std::vector<OptionSpec> own) {
  own.push_back({"length", OptionType::kInt, "16", "Signs in a string.", 2, 4096});
  own.push_back({"held_out", OptionType::kInt, "1024", "Strings in each held-out split.", 1, 1e5});
  return own;
}

absl::Status RefuseTwoStacks(const Options& options, const TaskSetting& setting) {
  if (setting.architecture != Architecture::kEncoderDecoder) return absl::OkStatus();
  return options.values().Error(
      "this task has nothing for a second stack; use an encoder or a decoder");
}

}  // namespace ablate
