// A task's scores against the size of its training set. Each size trains a copy of the model from
// the run's own first weights, for the same number of steps.

#include <algorithm>

#include "absl/status/status_macros.h"
#include "harness/probe/kinds/sample_curve.h"
#include "harness/probe/trained_run.h"
#include "harness/task/watched_predictor.h"
#include "harness/training/training_set.h"

namespace ablate {
namespace {

int64_t Steps(const Options& options, const TrainingConfig& training) {
  return options.Has("steps") ? options.Int("steps") : training.steps;
}

double LearningCurvePasses(const Options& options, const TrainingConfig& training) {
  double rows = 0;
  for (const int64_t examples : options.Ints("examples"))
    rows += std::min(examples, training.batch);
  return 3 * rows * Steps(options, training);
}

absl::Status MeasureLearningCurve(const Options& options, const TrainedRun& run, Metrics& metrics) {
  std::map<int64_t, Metrics> by_examples;
  for (const int64_t examples : options.Ints("examples")) {
    const TrainingSet set(run.task, examples, run.batches);
    ABSL_ASSIGN_OR_RETURN(const auto model, run.untrained(run.model().task()));
    ABSL_ASSIGN_OR_RETURN(const bool finite,
                          run.Train(*model, Steps(options, run.training), [&](int64_t step) {
                            return set.BatchOf(step, run.training.batch);
                          }));
    Inference inference(*model, run.threads);
    WatchedPredictor watched(inference, [&](int64_t) { return run.heartbeat().ok(); });
    by_examples[examples] = finite ? run.task.Evaluate(Split::kTest, watched).metrics : Metrics();
    ABSL_RETURN_IF_ERROR(watched.status());
  }
  AddSampleCurve("trained", options, run.task.info(), by_examples, metrics);
  return absl::OkStatus();
}

const bool kRegistered = RegisterProbeKind({
    .name = "learning_curve",
    .summary = "Test scores after training on sets of several sizes.",
    .options = SampleCurveOptions(
        {{"steps", OptionType::kInt, "", "Of training at each size. By default, the run's.", 1}}),
    .check = CheckSampleCurve,
    .passes = LearningCurvePasses,
    .measure = MeasureLearningCurve,
});

}  // namespace
}  // namespace ablate
