#ifndef HARNESS_TRAINER_BUILTIN_BUILTIN_TRAINER_H_
#define HARNESS_TRAINER_BUILTIN_BUILTIN_TRAINER_H_

#include <vector>

#include "harness/bench/step_time.h"
#include "harness/trainer/builtin/task_cache.h"
#include "harness/trainer/trainer.h"

namespace ablate {

// Our own engine, which can also check a model and time it.
class BuiltInTrainer : public Trainer {
 public:
  BuiltInTrainer(Study& study, const TrainerOptions& options)
      : study_(study), options_(options), tasks_(study) {}

  absl::Status InspectTasks() override;
  absl::StatusOr<ModelSummary> Describe(const Candidate& candidate) override;
  absl::StatusOr<RunRecord> Train(const Candidate& candidate, TrainingJob job,
                                  const RunHooks& hooks) override;
  absl::StatusOr<CheckResult> Check(const Candidate& candidate, bool with_baseline) override;
  absl::StatusOr<Pace> MeasureRun(const Candidate& candidate, double flops_per_step) override;
  absl::StatusOr<std::vector<std::vector<double>>> TimeSteps(
      const std::vector<const Candidate*>& candidates, int threads) override;

 protected:
  absl::StatusOr<RunSpec> Spec(const Candidate& candidate);

  // On which a run's trained weights are checked.
  virtual Batch BatchForLeaks(const Candidate& candidate, const Task& task,
                              const Model& model) const;

  // The batches of one round of a timing.
  absl::StatusOr<StepCase> CaseToTime(const Candidate& candidate);

  Study& study() const { return study_; }
  const TrainerOptions& options() const { return options_; }

 private:
  Study& study_;
  const TrainerOptions& options_;
  TaskCache tasks_;
};

}  // namespace ablate

#endif  // HARNESS_TRAINER_BUILTIN_BUILTIN_TRAINER_H_
