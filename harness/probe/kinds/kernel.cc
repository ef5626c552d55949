// The learning curve of a Gaussian process with the variant's prior (Lee et al. 2018): its kernel
// is the inner product of what the read-out sees, summed over random initialisations. That is an
// estimate at the model's own width, not the infinite-width formula. Tokens and classes are
// regressed as one-hot vectors, which gives choices but no loss.

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "harness/probe/kinds/kernel_regression.h"
#include "harness/probe/kinds/sample_curve.h"
#include "harness/probe/trained_run.h"
#include "harness/training/training_set.h"

namespace ablate {
namespace {

constexpr int64_t kMaxPoints = 8192;  // each kernel matrix then takes 0.5 GB
constexpr float kNoLoss = std::numeric_limits<float>::quiet_NaN();
constexpr int64_t kUsualTestRows = 1024;

int64_t CountScored(const std::vector<Batch>& batches) {
  int64_t count = 0;
  for (const Batch& batch : batches) count += batch.CountScored();
  return count;
}

int64_t MostExamples(const Options& options) { return std::ranges::max(options.Ints("examples")); }

absl::Status CheckMetrics(const Options& options, const Task& task) {
  FunctionPredictor lossless([&](const Batch& batch) {
    Predictions predictions = BlankPredictions(batch);
    if (!IsRealValued(task.info().shape.prediction)) std::ranges::fill(predictions.losses, kNoLoss);
    return predictions;
  });
  const Metrics scores = task.Evaluate(Split::kTest, lossless).metrics;
  if (lossless.was_asked_to_generate()) {
    return options.Error("examples", "a kernel cannot generate text, which this task scores");
  }
  for (const std::string& name : ChosenMetrics(options, task.info())) {
    if (!std::isnan(scores.at(name))) continue;
    return options.Error("metrics", absl::StrCat("a kernel gives no probabilities, so no ", name,
                                                 "; try `metrics: accuracy`"));
  }
  return absl::OkStatus();
}

absl::Status CheckKernel(const Options& options, const Task& task) {
  ABSL_RETURN_IF_ERROR(CheckSampleCurve(options, task));
  ABSL_RETURN_IF_ERROR(CheckMetrics(options, task));
  const int64_t train = TrainingSet(task, MostExamples(options), Random(0)).all().CountScored();
  const int64_t test = CountScored(TestBatches(task));
  if (std::max(train, test) <= kMaxPoints) return absl::OkStatus();
  return options.Error(
      "examples", absl::StrCat("a kernel takes at most ", kMaxPoints, " scored places, but has ",
                               train, " in training and ", test,
                               " in testing; lower `examples`, or what the task holds out"));
}

double KernelPasses(const Options& options, const TrainingConfig&) {
  constexpr double kWithAlgebra = 2;
  return kWithAlgebra * options.Int("initializations") * (MostExamples(options) + kUsualTestRows);
}

// [scored places, outputs]
std::vector<float> Targets(const Batch& batch, const TaskShape& task) {
  const int64_t outputs = OutputsPerPlace(task);
  std::vector<float> targets;
  for (int64_t place = 0; place < std::ssize(batch.targets); ++place) {
    for (int64_t i = 0; i < outputs && batch.targets[place] != kUnscored; ++i) {
      targets.push_back(IsRealValued(task.prediction) ? batch.target_values[place * outputs + i]
                                                      : batch.targets[place] == i);
    }
  }
  return targets;
}

// Takes the outputs of the batch's scored places from the front of `means`.
Predictions TakePredictions(const Batch& batch, const TaskShape& task,
                            std::span<const float>& means) {
  const int64_t outputs = OutputsPerPlace(task);
  Predictions predictions = BlankPredictions(batch);
  for (int64_t place = 0; place < std::ssize(batch.targets); ++place) {
    if (batch.targets[place] == kUnscored) continue;
    const std::span<const float> mean = means.first(outputs);
    means = means.subspan(outputs);
    if (!IsRealValued(task.prediction)) {
      predictions.choices[place] = std::ranges::max_element(mean) - mean.begin();
      predictions.losses[place] = kNoLoss;
      continue;
    }
    for (int64_t i = 0, at = place * outputs; i < outputs; ++i, ++at) {
      predictions.values[at] = mean[i];
      const float error = mean[i] - batch.target_values[at];
      predictions.losses[place] += error * error / outputs;
    }
  }
  return predictions;
}

absl::Status AddInitializations(const TrainedRun& run, int64_t count, const Batch& train,
                                const std::vector<Batch>& test, KernelRegression& regression) {
  ABSL_ASSIGN_OR_RETURN(const auto model, run.untrained(run.model().task()));
  Inference inference(*model, run.threads);
  for (int64_t i = 0; i < count; ++i) {
    ABSL_RETURN_IF_ERROR(run.heartbeat());
    model->Initialize(run.random.Fork("kernel").Fork(i));
    std::vector<float> test_features;
    for (const Batch& batch : test) {
      const std::vector<float> part = ScoredFeatures(inference, batch);
      test_features.insert(test_features.end(), part.begin(), part.end());
    }
    regression.AddFeatures(ScoredFeatures(inference, train), test_features);
  }
  return absl::OkStatus();
}

absl::Status MeasureKernel(const Options& options, const TrainedRun& run, Metrics& metrics) {
  const TaskShape& task = run.model().task();
  const Batch train = TrainingSet(run.task, MostExamples(options), run.batches).all();
  const std::vector<Batch> test = TestBatches(run.task);
  KernelRegression regression(train.CountScored(), CountScored(test));
  ABSL_RETURN_IF_ERROR(
      AddInitializations(run, options.Int("initializations"), train, test, regression));
  ABSL_RETURN_IF_ERROR(regression.Factorize(options.Real("ridge")));

  std::map<int64_t, Metrics> by_examples;
  for (const int64_t examples : options.Ints("examples")) {
    const Batch seen = train.Rows(0, examples);
    const std::vector<float> means = regression.Predict(seen.CountScored(), Targets(seen, task));
    std::span<const float> rest = means;
    FunctionPredictor replay(
        [&](const Batch& batch) { return TakePredictions(batch, task, rest); });
    by_examples[examples] = run.task.Evaluate(Split::kTest, replay).metrics;
  }
  AddSampleCurve("kernel", options, run.task.info(), by_examples, metrics);
  return absl::OkStatus();
}

const bool kRegistered = RegisterProbeKind({
    .name = "kernel",
    .summary = "The learning curve of a Gaussian process whose kernel is the untrained model's.",
    .options = SampleCurveOptions(
        {{"initializations", OptionType::kInt, "64", "Random models in the kernel.", 1, 1e6},
         {"ridge", OptionType::kReal, "1e-3", "The noise, over the prior's variance.", 1e-12,
          1e6}}),
    .check = CheckKernel,
    .passes = KernelPasses,
    .measure = MeasureKernel,
});

}  // namespace
}  // namespace ablate
