#include "harness/probe/kinds/sign_fit.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "harness/training/training_set.h"

namespace ablate {
namespace {

// Climbing the squared distance to a target far above every output pushes the output down.
constexpr float kFarAbove = 1e4;

constexpr int64_t kScoringSteps = 20;
constexpr double kScoringStride = 0.25;

Batch WithRandomSigns(Batch batch, Random random) {
  batch.targets.assign(batch.rows(), 0);
  batch.target_values.resize(batch.rows());
  for (float& sign : batch.target_values) sign = random.Below(2) == 0 ? -1 : 1;
  return batch;
}

Batch Lowered(Inference& model, Batch batch, const Attack& attack) {
  std::vector<float> signs(batch.rows(), kFarAbove);
  std::swap(signs, batch.target_values);
  batch = Attacked(model, std::move(batch), attack);
  batch.target_values = std::move(signs);
  return batch;
}

}  // namespace

double SignFit::Correlation() const {
  double sum = 0;
  for (size_t i = 0; i < outputs.size(); ++i) {
    sum += examples.target_values[i] * std::clamp(outputs[i], -1.0F, 1.0F);
  }
  return sum / static_cast<double>(outputs.size());
}

absl::StatusOr<SignFit> FitSigns(const TrainedRun& run, int64_t examples, int64_t steps,
                                 const Attack& attack) {
  TaskShape shape = run.model().task();
  shape.prediction = Prediction::kRowValues;
  shape.outputs = 1;
  SignFit fit = {.examples = WithRandomSigns(TrainingSet(run.task, examples, run.batches).all(),
                                             run.random.Fork("signs"))};
  ABSL_ASSIGN_OR_RETURN(fit.model, run.untrained(shape));
  Inference inference(*fit.model, run.threads);
  const TrainingSet set(fit.examples, run.batches);
  ABSL_ASSIGN_OR_RETURN(const bool finite, run.Train(*fit.model, steps, [&](int64_t step) {
    return Lowered(inference, set.BatchOf(step, run.training.batch), attack);
  }));
  if (!finite) return fit;
  // A model can learn to foil the cheap attack that it trained against.
  Attack thorough = attack;
  thorough.steps = std::max(attack.steps, kScoringSteps);
  thorough.stride = std::min(attack.stride, kScoringStride);
  for (const Batch& part : CutIntoParts(fit.examples, run.training.batch)) {
    ABSL_RETURN_IF_ERROR(run.heartbeat());
    const std::vector<float> outputs = inference.Predict(Lowered(inference, part, thorough)).values;
    fit.outputs.insert(fit.outputs.end(), outputs.begin(), outputs.end());
  }
  return fit;
}

}  // namespace ablate
