#include "harness/sweep/study.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>
#include <string_view>
#include <utility>

#include "absl/status/status_macros.h"
#include "harness/run/stopwatch.h"
#include "harness/sweep/designer.h"
#include "harness/sweep/resources.h"

namespace ablate {
namespace {

constexpr std::array<std::string_view, 3> kBudgetNames = {"steps", "flops", "time"};
constexpr int64_t kIdleWorkerBytes = 40'000'000;             // code, libraries and compiled kernels
constexpr int64_t kCheckpointBytesEach = 3 * sizeof(float);  // a parameter and its two moments

absl::Status CheckMeasurements(const SuiteTask& written, const Task& task) {
  for (const std::vector<Setup>& setups : written.setups) {
    for (const Setup& setup : setups) {
      ABSL_RETURN_IF_ERROR(CheckSetSize(setup.training.examples, task, written.options.values()));
    }
  }
  for (const auto& [kind, options] : written.probes) {
    if (kind->check == nullptr) continue;
    ABSL_RETURN_IF_ERROR(kind->check(options, task));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Study> Study::Open(SweepRequest request) {
  ABSL_ASSIGN_OR_RETURN(Suite suite, request.suite.Load());
  Study study{.request = std::move(request), .grid = Grid(std::move(suite))};
  const Grid& grid = study.grid;
  study.tasks.resize(grid.suite().tasks.size());
  for (size_t row = 0; row < grid.rows(); ++row) {
    study.rows.push_back(
        {.cell = {
             .task = grid.task(row).name, .size = grid.size(row), .variant = grid.variant(row)}});
  }
  return study;
}

absl::Status Study::InspectTasks(const std::vector<size_t>& wanted) {
  std::set<size_t> origins;
  for (const size_t row : wanted) origins.insert(grid.OriginTask(grid.task_index(row)));
  {
    const int64_t bytes_before = ResidentBytes(getpid());
    const Stopwatch stopwatch;
    TaskShelf shelf(grid);
    for (size_t index = 0; index < tasks.size(); ++index) {
      if (!origins.contains(grid.OriginTask(index))) continue;
      ABSL_ASSIGN_OR_RETURN(const Task* const task, shelf.Get(index));
      tasks[index] = task->info();
      ABSL_RETURN_IF_ERROR(CheckMeasurements(grid.suite().tasks[index], *task));
    }
    task_seconds = stopwatch.seconds();
    malloc_trim(0);
    task_bytes = std::max<int64_t>(0, ResidentBytes(getpid()) - bytes_before);
  }
  malloc_trim(0);  // the workers need the room

  for (const size_t row : wanted) {
    if (!grid.tuned(row) || task(row).has_validation) continue;
    return grid.task(row).options.values().Error(
        "task '" + grid.task(row).name +
        "' has no validation split to tune on; give it one, or a single learning_rate");
  }
  return absl::OkStatus();
}

int64_t Study::WorkerBytes(size_t row) const {
  return kIdleWorkerBytes + task_bytes + rows[row].peak_bytes +
         kCheckpointBytesEach * rows[row].cell.parameters;
}

StoredPlan Study::OutlinePlan() const {
  const Suite& suite = grid.suite();
  StoredPlan plan{.suite = suite.name,
                  .command = request.command,
                  .request = SnapshotToJson(request.suite),
                  .baseline = suite.variants.front().name,
                  .budget = std::string(kBudgetNames[static_cast<size_t>(suite.budget)]),
                  .match_parameters = suite.match_parameters,
                  .seeds = suite.seeds};
  if (!suite.sizes.front().empty()) plan.sizes = suite.sizes;
  for (size_t index = 0; index < tasks.size(); ++index) {
    const TaskInfo& info = tasks[index];
    plan.tasks.push_back(
        {.name = suite.tasks[index].name,
         .metric = info.metric,
         .higher_is_better = info.higher_is_better,
         .floor = info.floor.rule.empty() ? std::nullopt : std::optional(info.floor.score),
         .floor_rule = info.floor.rule,
         .solved_at = info.solved_at,
         .margin = suite.tasks[index].margin,
         .training_length = info.trained_up_to,
         .data_hash = info.data_hash,
         .notes = info.notes,
         .series = suite.tasks[index].series,
         .published = suite.tasks[index].published});
  }
  for (const StudyRow& row : rows) plan.cells.push_back(row.cell);
  return plan;
}

}  // namespace ablate
