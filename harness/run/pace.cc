#include "harness/run/pace.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status_macros.h"
#include "base/process/stopwatch.h"
#include "harness/model/model.h"
#include "harness/task/watched_predictor.h"

namespace ablate {
namespace {

constexpr double kMaxFlopsPerStep = 2e10;
constexpr double kStepSeconds = 0.25;        // to spend on timing steps
constexpr double kEvaluationSeconds = 0.05;  // and on timing one evaluation
constexpr int64_t kMaxBatchShapes = 4;       // each of which costs time when first seen

// The mean of the steps after the first few, and what those took beyond it.
Pace TimeSteps(const RunSpec& spec, Backend& backend) {
  int64_t step = 0;
  const auto take_steps = [&](int64_t most) {
    const Stopwatch stopwatch;
    const int64_t first = step;
    do {
      const int64_t number = step++ % spec.training.steps;
      backend.StartStep(number, spec.task->TrainingBatch(Random(0), number, spec.training.batch));
      backend.FinishStep();
    } while (step - first < most && stopwatch.seconds() < kStepSeconds);
    return std::pair(stopwatch.seconds(), static_cast<double>(step - first));
  };
  const auto [cold_seconds, cold_steps] = take_steps(kMaxBatchShapes);
  const auto [seconds, steps] = take_steps(spec.training.steps);
  return {seconds / steps, std::max(0.0, cold_seconds - cold_steps * seconds / steps)};
}

// Lets the model answer for a moment and blanks answer the rest, whose time it adds pro rata.
double TimeEvaluation(Predictor& model, absl::FunctionRef<void(Predictor&)> evaluate) {
  const Stopwatch stopwatch;
  std::optional<Stopwatch> since_first_call;
  double answered_seconds = 0;
  double answered = 0;
  double skipped = 0;
  WatchedPredictor watched(model, [&](int64_t positions) {
    if (!since_first_call) since_first_call.emplace();
    if (skipped == 0) answered_seconds = since_first_call->seconds();
    const bool proceed = answered_seconds < kEvaluationSeconds;
    (proceed ? answered : skipped) += static_cast<double>(positions);
    return proceed;
  });
  evaluate(watched);
  return stopwatch.seconds() + (answered > 0 ? answered_seconds * skipped / answered : 0);
}

}  // namespace

absl::StatusOr<Pace> MeasurePace(RunSpec spec, double flops_per_step) {
  const auto batch = static_cast<double>(spec.training.batch);
  double probe_passes = 0;
  for (const auto& [kind, options] : spec.probes)
    probe_passes += kind->passes(options, spec.training);
  const auto affordable =
      static_cast<int64_t>(batch * std::min(1.0, kMaxFlopsPerStep / flops_per_step));
  spec.training.batch = std::min(spec.training.batch, std::max(affordable, spec.training.shards));

  const Stopwatch stopwatch;
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Model> model, Model::Build(spec.model, spec.shape));
  model->Initialize(Random(0));
  const std::vector<Batch> curve_batches = spec.task->CurveBatches();
  const std::unique_ptr<Backend> backend =
      spec.backend(*model, spec.training, Random(0), spec.threads);
  const double setup_seconds = stopwatch.seconds();

  const Pace steps = TimeSteps(spec, *backend);
  const auto time_curve_point = [&] {
    return TimeEvaluation(*backend,
                          [&](Predictor& watched) { ScoreBatches(curve_batches, watched); });
  };
  double curve_seconds = time_curve_point();  // the first is slower
  curve_seconds +=
      time_curve_point() * static_cast<double>(std::min(kCurveIntervals, spec.training.steps));
  const double evaluation_seconds = TimeEvaluation(
      *backend, [&](Predictor& watched) { spec.task->Evaluate(spec.split, watched); });
  ABSL_RETURN_IF_ERROR(backend->status());
  const double row_seconds = steps.step_seconds / static_cast<double>(spec.training.batch);
  return Pace{.step_seconds = row_seconds * batch,
              .other_seconds = setup_seconds + steps.other_seconds + curve_seconds +
                               evaluation_seconds + probe_passes * row_seconds / 3};
}

}  // namespace ablate
