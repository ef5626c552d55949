// How well a variant can fit random signs on the task's inputs, clean and under attack.

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "harness/probe/kinds/sign_fit.h"

namespace ablate {
namespace {

absl::Status CheckRademacher(const Options& options, const Task& task) {
  return CheckSetSize(options.Int("examples"), task, *options.values().Find("examples"));
}

double RademacherPasses(const Options& options, const TrainingConfig& training) {
  const double attacked = AttacksOf(options).size() * (3 + 2.0 * options.Int("attack_steps"));
  return (3 + attacked) * options.Int("steps") * std::min(training.batch, options.Int("examples"));
}

absl::Status MeasureRademacher(const Options& options, const TrainedRun& run, Metrics& metrics) {
  const auto fit = [&](const Attack& attack) {
    return FitSigns(run, options.Int("examples"), options.Int("steps"), attack);
  };
  const absl::StatusOr<SignFit> clean = fit({});
  if (absl::IsFailedPrecondition(clean.status())) return absl::OkStatus();  // it needs its output
  ABSL_RETURN_IF_ERROR(clean.status());
  metrics["rademacher"] = clean->Correlation();
  for (Attack attack : AttacksOf(options)) {
    attack.steps = options.Int("attack_steps");
    attack.stride = std::min(1.0, 2.0 / attack.steps);
    ABSL_ASSIGN_OR_RETURN(const SignFit attacked, fit(attack));
    const std::string name = absl::StrCat("rademacher_", BallName(attack.ball));
    metrics[CurveMetric(name, "radius", 0)] = clean->Correlation();
    metrics[CurveMetric(name, "radius", attack.radius)] = attacked.Correlation();
  }
  return absl::OkStatus();
}

const bool kRegistered = RegisterProbeKind({
    .name = "rademacher",
    .summary = "How well an untrained copy can learn random signs, clean and under attack.",
    .options = AttackOptions({
        {"examples", OptionType::kInt, "1024", "Training inputs that get a sign.", 1, 1 << 20},
        {"steps", OptionType::kInt, "200", "Of training, for each fit.", 1, 1e9},
        {"attack_steps", OptionType::kInt, "1", "Of the attack within each step of training.", 1,
         1e4},
    }),
    .check = CheckRademacher,
    .passes = RademacherPasses,
    .measure = MeasureRademacher,
});

}  // namespace
}  // namespace ablate
