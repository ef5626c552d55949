#ifndef HARNESS_PLAN_STUDY_H_
#define HARNESS_PLAN_STUDY_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/plan/row.h"
#include "harness/suite/suite.h"

namespace ablate {

// A suite as tasks and rows, which point to each other.
class Study {
 public:
  // A variant that would train just what the baseline does is not applicable.
  Study(ResolvedSuite resolved, Capabilities can);
  Study(const Study&) = delete;
  Study& operator=(const Study&) = delete;

  const ResolvedSuite suite;
  const Capabilities trainer;
  std::vector<StudyTask> tasks;
  // By task, then size, then variant. Each follows its baseline and its pre-training.
  std::vector<Row> rows;

  // What a process spends on loading every task. Mapped files are shared, and do not count.
  int64_t data_bytes = 0;
  double loading_seconds = 0;

  // What its largest run needs, and how many runs this machine takes at once if cores do not
  // decide.
  int64_t processes = 1, gpus = 0, jobs = 0;
  absl::Status runs_here;  // or what this machine lacks, though a cluster's nodes may have it

  std::span<const Row> TableOf(const Row& row) const {
    return {row.baseline, suite.variants.size()};
  }

  // The trainable rows that hold some of this command's runs.
  std::vector<const Row*> RowsToTrain() const;
  // The seeds after each round. Empty for a fixed number.
  std::vector<int64_t> Rounds() const;

  // A row cannot be trained if its pre-training cannot. Says so in the row.
  void PassOnTroubles();

  // With the tasks, but no rows and no command.
  StoredPlan Outline() const;
};

// The plan's row of the same names, or null.
const PlanRow* FindRow(const StoredPlan& plan, const Row& row);

// The setting that a stored row chose, if its tuning was over.
std::optional<Setting> ChosenSetting(const Row& row, const PlanRow& stored);

}  // namespace ablate

#endif  // HARNESS_PLAN_STUDY_H_
