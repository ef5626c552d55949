// Held-out loss under attack, as curves over the radius. Text is scored with the right tokens fed
// in, since an attack needs a loss to climb.

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "harness/probe/kinds/adversary.h"
#include "harness/probe/trained_run.h"

namespace ablate {
namespace {

absl::Status CheckAttack(const Options& options, const Task&) {
  if (!AttacksOf(options).empty() && !options.Texts("methods").empty()) return absl::OkStatus();
  return options.Error("l2", "an attack needs a method, and radii under `l2` or `linf`");
}

int64_t StepsOf(std::string_view method, const Options& options) {
  return method == "pgd" ? options.Int("steps") : 1;
}

double AttackPasses(const Options& options, const TrainingConfig&) {
  double passes = 0;  // the gradient of the input alone costs one more
  for (const std::string& method : options.Texts("methods")) {
    passes += 2.0 * StepsOf(method, options) + 1;
  }
  return passes * AttacksOf(options).size() * options.Int("examples");
}

// The rise is over the same examples unattacked, so the attacked gap is the gap plus the rise.
void AddPoint(const std::string& name, double radius, const MeanScores& scores,
              const MeanScores& clean, const TaskShape& task, Metrics& metrics) {
  const double rise = scores.loss - clean.loss;
  metrics[CurveMetric(name + "_loss", "radius", radius)] = scores.loss;
  metrics[CurveMetric(name + "_rise", "radius", radius)] = rise;
  if (!IsRealValued(task.prediction)) {
    metrics[CurveMetric(name + "_accuracy", "radius", radius)] = scores.accuracy;
  }
  if (metrics.contains("gap"))
    metrics[CurveMetric(name + "_gap", "radius", radius)] = metrics["gap"] + rise;
}

absl::Status MeasureAttack(const Options& options, const TrainedRun& run, Metrics& metrics) {
  const std::vector<Batch> batches = SampleRows(TestBatches(run.task), options.Int("examples"));
  const MeanScores clean = ScoreBatches(batches, run.trained);
  const TaskShape& task = run.model().task();
  for (const std::string& method : options.Texts("methods")) {
    for (Attack attack : AttacksOf(options)) {
      attack.steps = StepsOf(method, options);
      attack.stride = method == "pgd" ? options.Real("stride") : 1;
      std::vector<Batch> attacked;
      for (const Batch& batch : batches) {
        ABSL_RETURN_IF_ERROR(run.heartbeat());
        attacked.push_back(Attacked(run.trained, batch, attack));
      }
      const std::string name = absl::StrCat(method, "_", BallName(attack.ball));
      AddPoint(name, 0, clean, clean, task, metrics);
      AddPoint(name, attack.radius, ScoreBatches(attacked, run.trained), clean, task, metrics);
    }
  }
  return absl::OkStatus();
}

const bool kRegistered = RegisterProbeKind({
    .name = "attack",
    .summary = "Held-out loss under FGSM and PGD on the input vectors or embeddings.",
    .options = AttackOptions({
        {.name = "methods",
         .type = OptionType::kTextList,
         .fallback = "[fgsm, pgd]",
         .doc = "One step to the ball's edge, or several projected ones.",
         .choices = "fgsm|pgd"},
        {"steps", OptionType::kInt, "10", "Of PGD.", 1, 1e4},
        {"stride", OptionType::kReal, "0.25", "Of a step of PGD, in radii.", 1e-6, 10},
        {"examples", OptionType::kInt, "256", "The most test examples to attack.", 1, 1e6},
    }),
    .check = CheckAttack,
    .passes = AttackPasses,
    .measure = MeasureAttack,
});

}  // namespace
}  // namespace ablate
