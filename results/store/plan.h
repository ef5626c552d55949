#ifndef RESULTS_STORE_PLAN_H_
#define RESULTS_STORE_PLAN_H_

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/json.h"
#include "base/note.h"
#include "results/stats/design.h"
#include "results/store/capabilities.h"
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
  std::vector<Note> notes;
  SeriesPlace series;
  PublishedScores published;
  bool all_or_nothing = false;  // as in TaskInfo
  Capabilities trainer = Capabilities::All();
  std::optional<int64_t> training_tokens;  // of running text
  bool lengths_may_differ = false;         // where the trainer decides them

  // Whether a run that ended at `steps` has failed, beside one that got to `longest`.
  bool StopsShort(int64_t steps, int64_t longest) const {
    return !trainer.knows_costs && !lengths_may_differ && 50 * steps < 49 * longest;
  }

  // The factor on a curve's values that makes less better.
  double CurveSign() const { return !trainer.curve_is_loss && higher_is_better ? -1 : 1; }

  void VisitFields(auto& field) {
    field("name", name);
    field("metric", metric);
    field("higher_is_better", higher_is_better);
    field("floor", floor);
    field("floor_rule", floor_rule);
    field("solved_at", solved_at);
    field("margin", margin);
    field("training_length", training_length);
    field("data_hash", data_hash);
    field("notes", notes);
    field.Optional("series", series);
    field.Optional("published", published);
    field.Optional("all_or_nothing", all_or_nothing);
    field("trainer", trainer);
    field.Optional("training_tokens", training_tokens);
    field.Optional("lengths_may_differ", lengths_may_differ);
  }
};

// A run that belongs to the table, whether or not its record exists yet.
struct PlanRun {
  std::string id;
  int64_t seed = 0;
  double learning_rate = 0;  // 0 for an external task
  TunedValues tuned;

  void VisitFields(auto& field) {
    field("id", id);
    field("seed", seed);
    field("learning_rate", learning_rate);
    field.Optional("tuned", tuned);
  }
};

// What a variant is, for the reader.
struct PlanVariant {
  std::string summary;
  std::vector<std::string> papers;

  void VisitFields(auto& field) {
    field("summary", summary);
    field("papers", papers);
  }
};

enum class PlanStatus : uint8_t { kPlanned, kNotApplicable, kInvalid };
inline constexpr std::array<std::string_view, 3> kPlanStatusNames = {"planned", "n/a", "invalid"};

// One row of the table: a variant on a task at a size.
struct PlanRow {
  std::string task;
  std::string size;  // empty unless the suite lists sizes
  std::string variant;

  PlanStatus status = PlanStatus::kPlanned;
  std::string reason;                // why it is not applicable or invalid
  std::vector<Note> notes;           // from checks and from matching parameters
  bool untrained_positions = false;  // testing reads rows of a table that training never reached

  // A hash of everything that decides the scores except the seed and the learning rate. Cells of
  // two plans are the same only if it is equal.
  std::string fingerprint;
  std::string timing_id;  // of its StepTiming

  int64_t parameters = 0;
  int64_t table_parameters = 0;  // of those, the ones that grow with the vocabulary
  double flops_per_step = 0;
  int64_t steps = 0;
  double tokens_per_step = 0;  // 0 if unknown

  // While tuning is unfinished, `learning_rate` is unset, `runs` is empty and the row is pending.
  // If tuning is over and every rate diverged or failed, so does the row.
  std::vector<PlanRun> tuning;  // the grid with its extensions; empty for a fixed rate
  std::optional<double> learning_rate;
  TunedValues tuned;                  // as chosen
  std::vector<PlanRun> runs;          // one for each reporting seed; rows are paired by seed
  std::vector<PlanRun> confirmation;  // on fresh seeds; the baseline's row needs them too
  std::string confirmed_against;      // of an earlier confirmation: its baseline's Identity()

  // By the name of a row that it is compared with and that chose another setting: its runs at that
  // setting, on either kind of seeds. They are made only where a verdict would rest on them.
  std::map<std::string, std::vector<PlanRun>> borrowed;
  // As Comparison::attempt.
  int64_t attempt = 1, confirmation_attempt = 1;

  // Equal for rows that train the same models.
  std::string Identity() const;

  void VisitFields(auto& field) {
    field("task", task);
    field("size", size);
    field("variant", variant);
    field("status", status, kPlanStatusNames);
    field("reason", reason);
    field("notes", notes);
    field("untrained_positions", untrained_positions);
    field("fingerprint", fingerprint);
    field("timing_id", timing_id);
    field("parameters", parameters);
    field.Optional("table_parameters", table_parameters);
    field("flops_per_step", flops_per_step);
    field("steps", steps);
    field.Optional("tokens_per_step", tokens_per_step);
    field("tuning", tuning);
    field("learning_rate", learning_rate);
    field.Optional("tuned", tuned);
    field("runs", runs);
    field("confirmation", confirmation);
    field.Optional("confirmed_against", confirmed_against);
    field.Optional("borrowed", borrowed);
    field.Optional("attempt", attempt);
    field.Optional("confirmation_attempt", confirmation_attempt);
  }
};

// Says which records make up a table. Records that it does not name are never shown.
struct StoredPlan {
  std::string suite;
  std::string command;  // that repeats the study, without --shard
  Json request;         // whatever `confirm` needs to rebuild the suite; reports do not read it
  // The hash of the engine that trained the rows, and of that which confirmed them. Empty if the
  // code is all the user's.
  std::string engine, confirmation_engine;
  std::string baseline;
  std::string budget = "steps";  // what is held equal: "steps", "flops" or "time"
  bool match_parameters = false;
  int64_t seeds = 0;            // with rounds, the maximum
  std::vector<int64_t> rounds;  // the seeds after each; empty for a fixed number
  StudyDesign design;
  std::vector<std::string> sizes;  // smallest first; empty unless the suite lists sizes
  std::vector<PlanTask> tasks;
  std::vector<PlanRow> rows;                   // every shard lists them all
  std::vector<PlanRow> earlier_confirmations;  // of rows that this plan lacks

  // The choices of seeds on which earlier commands judged each comparison, in their order.
  std::map<std::string, std::vector<std::string>> attempts;

  std::optional<TrackRecord> outlook;  // if the report is to give one

  // For the reader alone. Older plans lack them.
  std::string resolved_suite;                   // as YAML, with the command line applied
  std::map<std::string, PlanVariant> variants;  // by name

  void VisitFields(auto& field) {
    field("suite", suite);
    field("command", command);
    field("request", request);
    field.Optional("engine", engine);
    field.Optional("confirmation_engine", confirmation_engine);
    field("baseline", baseline);
    field("budget", budget);
    field("match_parameters", match_parameters);
    field("seeds", seeds);
    field.Optional("rounds", rounds);
    field.Optional("design", design);
    field("sizes", sizes);
    field("tasks", tasks);
    field("cells", rows);
    field.Optional("earlier_confirmations", earlier_confirmations);
    field.Optional("attempts", attempts);
    field.Optional("outlook", outlook);
    field.Optional("resolved_suite", resolved_suite);
    field.Optional("variants", variants);
  }
};

std::string SerializePlan(const StoredPlan& plan);
absl::StatusOr<StoredPlan> ParsePlan(std::string_view text);

// The union of two plans' tasks, rows and runs. Fails if they differ in the baseline, the budget,
// the rounds, a task's data, or a row's fingerprint or chosen rate.
absl::StatusOr<StoredPlan> MergePlans(StoredPlan plan, const StoredPlan& other);

// The rows of `earlier` that have runs, and for whose task, size and variant `plan` has no row.
std::vector<const PlanRow*> RowsLacking(const StoredPlan& plan, const StoredPlan& earlier);

// Adds those rows to `plan`, where they were compared with the same baseline on the same terms.
// Gives the variants of the others, by what differs.
std::map<std::string, std::set<std::string>> AddEarlierRows(const StoredPlan& earlier,
                                                            StoredPlan& plan);

// Gives `plan` every confirmation that `previous` holds: in the row that trains the same models,
// or failing that under `earlier_confirmations`. So no later command loses one.
void CarryConfirmations(const StoredPlan& previous, StoredPlan& plan);

}  // namespace ablate

#endif  // RESULTS_STORE_PLAN_H_
