#ifndef HARNESS_PLAN_STUDY_H_
#define HARNESS_PLAN_STUDY_H_

#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/plan/cell.h"
#include "harness/suite/suite.h"

namespace ablate {

// A suite as tasks and cells, which point to each other.
class Study {
 public:
  // A variant that would train just what the baseline does is not applicable.
  explicit Study(Suite written);
  Study(const Study&) = delete;
  Study& operator=(const Study&) = delete;

  const Suite suite;
  std::vector<StudyTask> tasks;
  // By task, then size, then variant. Each follows its baseline and its pre-training.
  std::vector<Cell> cells;

  // What a process spends on loading every task. Mapped files are shared, and do not count.
  int64_t data_bytes = 0;
  double loading_seconds = 0;

  std::span<const Cell> TableOf(const Cell& cell) const {
    return {cell.baseline, suite.variants.size()};
  }

  // The seeds after each round. Empty for a fixed number.
  std::vector<int64_t> Rounds() const;

  // A cell cannot be trained if its pre-training cannot. Says so in the cell.
  void PassOnTroubles();

  // With the tasks, but no cells and no command.
  StoredPlan Outline() const;
};

// The plan's cell of the same names, or null.
const PlanCell* FindCell(const StoredPlan& plan, const Cell& cell);

// FailedPrecondition unless there is one, with the same models and data.
absl::Status RefuseIfChanged(const StoredPlan& plan, const Cell& cell);

// The setting that a stored cell chose, if its tuning was over.
std::optional<Setting> ChosenSetting(const Cell& cell, const PlanCell& stored);

// A study's tasks, each loaded when it is first asked for.
class TaskCache {
 public:
  explicit TaskCache(const Study& study) : suite_(study.suite), tasks_(study.tasks.size()) {}
  ~TaskCache();

  absl::StatusOr<const Task*> Get(const StudyTask& task);

 private:
  const Suite& suite_;
  std::vector<std::unique_ptr<Task>> tasks_;
};

}  // namespace ablate

#endif  // HARNESS_PLAN_STUDY_H_
