#ifndef HARNESS_EXECUTE_BUILTIN_TRAINER_H_
#define HARNESS_EXECUTE_BUILTIN_TRAINER_H_

#include <vector>

#include "absl/status/statusor.h"
#include "base/json.h"
#include "harness/execute/options.h"
#include "harness/execute/trainer_backend.h"
#include "harness/plan/study.h"

namespace ablate {

// Our own engine, which can also check a model and time it.
class BuiltInTrainer final : public TrainerBackend {
 public:
  BuiltInTrainer(Study& study, const SweepOptions& options)
      : study_(study), options_(options), tasks_(study) {}

  absl::Status InspectTasks() override;
  absl::StatusOr<ModelSummary> Describe(const Candidate& candidate) override;
  absl::StatusOr<RunRecord> Train(const Candidate& candidate, TrainingJob job,
                                  const RunHooks& hooks) override;

  // The members of CheckReport, the members of Pace, and an array of each candidate's step times.
  absl::StatusOr<Json> Check(const Candidate& candidate, bool with_baseline) const;
  absl::StatusOr<Json> MeasureRun(const Candidate& candidate, double flops_per_step);
  absl::StatusOr<Json> TimeSteps(const std::vector<const Candidate*>& candidates, int threads);

 private:
  absl::StatusOr<RunSpec> Spec(const Candidate& candidate);

  Study& study_;
  const SweepOptions& options_;
  TaskCache tasks_;
};

Json ShapeToJson(const TaskShape& shape);
TaskShape ShapeFromJson(const Json& json);

}  // namespace ablate

#endif  // HARNESS_EXECUTE_BUILTIN_TRAINER_H_
