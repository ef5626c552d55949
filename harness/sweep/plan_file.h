#ifndef HARNESS_SWEEP_PLAN_FILE_H_
#define HARNESS_SWEEP_PLAN_FILE_H_

#include <optional>

#include "absl/status/status.h"
#include "harness/execute/listener.h"
#include "harness/execute/options.h"

namespace ablate {

// A results folder's plan.json, as one command reads and replaces it.
class PlanFile {
 public:
  PlanFile(Study& study, const SweepOptions& options, SweepListener& listener)
      : study_(study),
        options_(options),
        listener_(listener),
        engine_(TrainerOf(study.suite).engine()) {}

  // Refuses a plan.json that is not ours to replace. A table never mixes engines, so a confirmation
  // adds to `scope` the variants that another engine confirmed.
  absl::Status Read(Scope& scope);

  // For a confirmation, takes the statuses and the tuned settings from the plan. Unless the engine
  // has changed, which changes every hash, the models and the data must be those of the screen.
  absl::Status AdoptScreen();

  // Tells each row on how many choices of seeds this folder has judged it, with this command's.
  void CountAttempts();

  // Writes down which runs make up the table. Every earlier confirmation stays in it.
  absl::Status Save(const Decision& decision);

 private:
  StoredPlan ScreenPlan(const Decision& decision) const;
  StoredPlan ConfirmationPlan(const Decision& decision) const;
  absl::Status KeepIfReplaced(const absl::StatusOr<StoredPlan>& earlier, const StoredPlan& plan);

  Study& study_;
  const SweepOptions& options_;
  SweepListener& listener_;
  std::string engine_;
  std::map<std::string, std::vector<std::string>> attempts_;  // as StoredPlan::attempts
  std::optional<StoredPlan> screen_;                          // that a confirmation adds to
};

// The plan in `folder`, and in `options` the suite that made it.
absl::StatusOr<StoredPlan> LoadPlanToExtend(const std::string& folder, SweepOptions& options);

}  // namespace ablate

#endif  // HARNESS_SWEEP_PLAN_FILE_H_
