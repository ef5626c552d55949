#ifndef HARNESS_SWEEP_STUDY_H_
#define HARNESS_SWEEP_STUDY_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/json.h"
#include "harness/sweep/grid.h"
#include "harness/sweep/request.h"
#include "harness/task/task.h"
#include "results/store/plan.h"
#include "results/store/record.h"

namespace ablate {

// Tuning scores validation on a seed that no table reports. Reporting seeds count from 1.
inline constexpr int64_t kTuningSeed = 0;
inline constexpr int64_t kFirstConfirmationSeed = 1'000'000'001;

// What is known of a row before any of its runs.
struct StudyRow {
  PlanCell cell;        // without runs; its steps are 0 until a time budget has been measured
  std::string failure;  // if not empty, every run fails with this

  Json model;  // as trained, with the task's shape
  std::map<std::string, std::string> source_hashes;
  int64_t peak_bytes = 0;

  bool trainable() const { return cell.status == CellStatus::kPlanned && failure.empty(); }
  double run_flops() const { return static_cast<double>(cell.steps) * cell.flops_per_step; }
};

// A suite, with what its data and its models turn out to be. survey.h fills in the rows.
struct Study {
  SweepRequest request;
  Grid grid;
  std::vector<StudyRow> rows;

  std::vector<TaskInfo> tasks;  // left empty for those that are not needed
  int64_t task_bytes = 0;       // of all the loaded tasks together
  double task_seconds = 0;      // that loading them took

  static absl::StatusOr<Study> Open(SweepRequest request);

  // Loads the tasks of `wanted`, and those that share their pre-training, just to learn about them.
  absl::Status InspectTasks(const std::vector<size_t>& wanted);

  const TaskInfo& task(size_t row) const { return tasks[grid.task_index(row)]; }

  // What a worker holds while it trains the row, its checkpoint included.
  int64_t WorkerBytes(size_t row) const;

  // Every row and task, but no runs.
  StoredPlan OutlinePlan() const;
};

}  // namespace ablate

#endif  // HARNESS_SWEEP_STUDY_H_
