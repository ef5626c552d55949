#ifndef HARNESS_SWEEP_SWEEP_H_
#define HARNESS_SWEEP_SWEEP_H_

#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "harness/execute/executor.h"
#include "harness/execute/scheduler.h"
#include "harness/sweep/plan_file.h"

namespace ablate {

std::string DefaultFolder(std::string name);  // for a suite's results

// There must be a command after `--` just if the trainer needs one.
absl::Status CheckProgram(const Study& study, const std::vector<std::string>& program);

// One command's work on a results folder.
class Sweep final : public Campaign {
 public:
  // Reads the suite and its data, and describes its models. Writes nothing.
  static absl::StatusOr<std::unique_ptr<Sweep>> Open(SweepOptions options, SweepListener& listener);

  std::unique_ptr<Trainer> MakeTrainer() {
    return TrainerOf(study_->suite).make(*study_, options_);
  }
  const Study& study() const override { return *study_; }
  Workers& workers() override { return *workers_; }

  // Checks the models, trains what the folder lacks, times steps, and writes and prints the report.
  // Aborted if a check or a run failed.
  absl::Status Run(Executor& executor) override;
  // Prints what Run would train, and the memory and time that it would take. Writes nothing.
  absl::Status DryRun();

  // For the judge: trains `row`, of the scope's one variant, on `seeds`, and reports nothing. It
  // takes over what tuning chose for `like`, as far as that fits.
  absl::StatusOr<RowState> TrainOnly(const Row& row, std::vector<int64_t> seeds,
                                     const PlanRow& like, Executor& executor);

  bool HasStepTimes() override;
  absl::Status MeasureHere(Timing timing) override;

 private:
  Sweep(SweepOptions options, std::unique_ptr<Study> study, SweepListener& listener);

  absl::Status Describe();
  absl::Status CheckOnce();
  absl::Status Prepare(Executor& executor);
  absl::Status Train(Executor& executor);
  absl::Status Publish(const Decision& decision);

  SweepOptions options_;
  std::unique_ptr<Study> study_;
  SweepListener& listener_;
  PlanFile plan_;
  std::optional<Scheduler> scheduler_;
  std::optional<Workers> workers_;
  bool checked_ = false;
};

}  // namespace ablate

#endif  // HARNESS_SWEEP_SWEEP_H_
