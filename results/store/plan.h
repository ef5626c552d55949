#ifndef RESULTS_STORE_PLAN_H_
#define RESULTS_STORE_PLAN_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/json.h"
#include "results/store/task_context.h"

namespace ablate {

struct PlanTask {
  std::string name;
  std::string metric;
  bool higher_is_better = false;
  std::optional<double> floor;
  std::string floor_rule;
  std::optional<double> solved_at;
  std::optional<double> margin;  // of equivalence, in the metric's units; unset for the default
  int64_t training_length = 0;
  std::string data_hash;
  std::vector<std::string> notes;
  SeriesPlace series;
  PublishedScores published;
};

// A run that belongs to the table, whether or not its record exists yet.
struct PlanRun {
  std::string id;
  int64_t seed = 0;
  double learning_rate = 0;
};

enum class CellStatus : uint8_t { kPlanned, kNotApplicable, kInvalid };

// One row of the table: a variant on a task at a size.
struct PlanCell {
  std::string task;
  std::string size;  // empty unless the suite lists sizes
  std::string variant;

  CellStatus status = CellStatus::kPlanned;
  std::string reason;                // why it is not applicable or invalid
  std::vector<std::string> notes;    // from checks and from matching parameters
  bool untrained_positions = false;  // testing reads rows of a table that training never reached

  // A hash of everything that decides the scores except the seed and the learning rate. Cells of
  // two plans are the same only if it is equal.
  std::string fingerprint;
  std::string timing_id;  // of its StepTiming

  int64_t parameters = 0;
  double flops_per_step = 0;
  int64_t steps = 0;

  // While tuning is unfinished, `learning_rate` is unset, `runs` is empty and the row is pending.
  // If tuning is over and every rate diverged or failed, so does the row.
  std::vector<PlanRun> tuning;  // the grid with its extensions; empty for a fixed rate
  std::optional<double> learning_rate;
  std::vector<PlanRun> runs;          // one for each reporting seed; rows are paired by seed
  std::vector<PlanRun> confirmation;  // on fresh seeds; the baseline's cell needs them too
};

// Says which records make up a table. Records that it does not name are never shown.
struct StoredPlan {
  std::string suite;
  std::string command;  // that repeats the study, without --shard
  Json request;         // whatever `confirm` needs to rebuild the suite; reports do not read it
  std::string baseline;
  std::string budget = "steps";  // what is held equal: "steps", "flops" or "time"
  bool match_parameters = false;
  int64_t seeds = 0;
  std::vector<std::string> sizes;  // smallest first; empty unless the suite lists sizes
  std::vector<PlanTask> tasks;
  std::vector<PlanCell> cells;  // every shard lists them all
};

std::string SerializePlan(const StoredPlan& plan);
absl::StatusOr<StoredPlan> ParsePlan(std::string_view text);

// The union of two plans' tasks, cells and runs. Fails if they differ in the baseline, the budget,
// a task's data, or a cell's fingerprint or chosen rate.
absl::StatusOr<StoredPlan> MergePlans(StoredPlan plan, const StoredPlan& other);

// Gives `plan` the confirmation runs of `previous`, in each cell whose fingerprint and rate are
// unchanged, so that running a suite again does not drop them from the report.
void CarryConfirmations(const StoredPlan& previous, StoredPlan& plan);

}  // namespace ablate

#endif  // RESULTS_STORE_PLAN_H_
