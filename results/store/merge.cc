// The functions of plan.h that join two plans.

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "results/store/plan.h"

namespace ablate {
namespace {

using RowKey = std::tuple<std::string, std::string, std::string>;

RowKey KeyOf(const PlanRow& row) { return {row.task, row.size, row.variant}; }

std::map<RowKey, size_t> IndexRows(const StoredPlan& plan) {
  std::map<RowKey, size_t> index;
  for (size_t i = 0; i < plan.rows.size(); ++i) index[KeyOf(plan.rows[i])] = i;
  return index;
}

absl::Status Conflict(std::string_view what) {
  return absl::InvalidArgumentError(absl::StrCat("they differ in ", what));
}

// False if the two name different records for one seed and rate.
bool MergeRuns(std::vector<PlanRun>& runs, const std::vector<PlanRun>& others) {
  const auto key = [](const PlanRun& run) {
    return std::tie(run.seed, run.learning_rate, run.tuned);
  };
  for (const PlanRun& other : others) {
    const auto same = std::ranges::find(runs, key(other), key);
    if (same == runs.end()) {
      runs.push_back(other);
    } else if (same->id != other.id) {
      return false;
    }
  }
  return true;
}

absl::Status MergeRow(PlanRow& row, const PlanRow& other) {
  const std::string name = absl::StrCat("'", row.variant, "' on '", row.task, "'");
  if (row.learning_rate && other.learning_rate &&
      std::tie(row.learning_rate, row.tuned) != std::tie(other.learning_rate, other.tuned)) {
    return Conflict(absl::StrCat("the learning rate of ", name));
  }
  if (row.fingerprint != other.fingerprint || !MergeRuns(row.tuning, other.tuning) ||
      !MergeRuns(row.runs, other.runs) || !MergeRuns(row.confirmation, other.confirmation)) {
    return Conflict(absl::StrCat("the settings or the code of ", name));
  }
  for (const auto& [lender, runs] : other.borrowed) {
    if (!MergeRuns(row.borrowed[lender], runs))
      return Conflict(absl::StrCat("the tuned settings beside ", name));
  }
  row.attempt = std::max(row.attempt, other.attempt);
  if (!row.learning_rate && other.learning_rate) {  // the choice decides the model and its cost
    std::tie(row.learning_rate, row.tuned, row.timing_id, row.parameters, row.flops_per_step,
             row.steps) = std::tie(other.learning_rate, other.tuned, other.timing_id,
                                   other.parameters, other.flops_per_step, other.steps);
  }
  // A shard may have checked only its own variants.
  if (row.status == PlanStatus::kPlanned && other.status != PlanStatus::kPlanned) {
    row.status = other.status;
    row.reason = other.reason;
  }
  if (row.notes.empty()) row.notes = other.notes;
  if (row.steps == 0) row.steps = other.steps;  // a time budget is measured by its own shard
  // A seed that one plan screened with cannot confirm the other's screen.
  std::erase_if(row.confirmation, [&](const PlanRun& run) {
    return std::ranges::count(row.runs, run.seed, &PlanRun::seed) > 0;
  });
  return absl::OkStatus();
}

absl::Status MergeTasks(std::vector<PlanTask>& tasks, const std::vector<PlanTask>& others) {
  for (const PlanTask& other : others) {
    const auto same = std::ranges::find(tasks, other.name, &PlanTask::name);
    if (same == tasks.end()) {
      tasks.push_back(other);
    } else if (same->data_hash != other.data_hash || same->metric != other.metric) {
      return Conflict(absl::StrCat("the data or the metric of task '", other.name, "'"));
    }
  }
  return absl::OkStatus();
}

// Every look that either plan took. A row that stopped at a verdict must not pass for one with a
// fixed number of seeds.
std::vector<int64_t> RoundsOfBoth(const StoredPlan& a, const StoredPlan& b) {
  if (a.rounds.empty() && b.rounds.empty()) return {};
  std::set<int64_t> rounds;
  for (const StoredPlan* plan : {&a, &b}) {
    rounds.insert(plan->rounds.begin(), plan->rounds.end());
    if (plan->rounds.empty() && plan->seeds >= 2) rounds.insert(plan->seeds);
  }
  return {rounds.begin(), rounds.end()};
}

const PlanRow* BaselineBeside(const PlanRow& row, const StoredPlan& plan) {
  const auto found = std::ranges::find(plan.rows, RowKey(row.task, row.size, plan.baseline), KeyOf);
  return found == plan.rows.end() ? nullptr : &*found;
}

// That row and its baseline, as a plan that can be merged with `plan`.
StoredPlan PartOf(const StoredPlan& earlier, const PlanRow& row, const StoredPlan& plan) {
  StoredPlan part = {.engine = earlier.engine,
                     .baseline = earlier.baseline,
                     .budget = earlier.budget,
                     .match_parameters = earlier.match_parameters,
                     .seeds = earlier.seeds,
                     .rounds = plan.rounds,
                     .tasks = {*std::ranges::find(earlier.tasks, row.task, &PlanTask::name)},
                     .rows = {row}};
  if (!row.size.empty()) part.sizes = {row.size};

  if (const PlanRow* baseline = BaselineBeside(row, earlier);
      baseline != nullptr && baseline != &row)
    part.rows.insert(part.rows.begin(), *baseline);
  for (PlanRow& kept : part.rows) {
    if (earlier.confirmation_engine != plan.confirmation_engine) kept.confirmation.clear();
  }
  if (earlier.variants.contains(row.variant))
    part.variants[row.variant] = earlier.variants.at(row.variant);
  return part;
}

}  // namespace

std::vector<const PlanRow*> RowsLacking(const StoredPlan& plan, const StoredPlan& earlier) {
  const std::map<RowKey, size_t> index = IndexRows(plan);
  std::vector<const PlanRow*> rows;
  for (const PlanRow& row : earlier.rows) {
    if (!index.contains(KeyOf(row)) &&
        (!row.runs.empty() || !row.tuning.empty() || row.status == PlanStatus::kInvalid))
      rows.push_back(&row);
  }
  return rows;
}

std::map<std::string, std::set<std::string>> AddEarlierRows(const StoredPlan& earlier,
                                                            StoredPlan& plan) {
  std::map<std::string, std::set<std::string>> left_out;
  const size_t rows = plan.rows.size();
  const size_t sizes = plan.sizes.size();
  const std::vector<int64_t> rounds = RoundsOfBoth(plan, earlier);
  for (const PlanRow* row : RowsLacking(plan, earlier)) {
    StoredPlan part = PartOf(earlier, *row, plan);
    // Times compare only within one sitting, and a later command has timed the baseline again.
    if (const PlanRow* baseline = BaselineBeside(*row, plan);
        baseline != nullptr && baseline < plan.rows.data() + rows)
      part.rows.back().timing_id.clear();
    absl::StatusOr<StoredPlan> merged = MergePlans(plan, part);
    if (merged.ok()) {
      plan = *std::move(merged);
    } else {
      left_out[std::string(merged.status().message())].insert(row->variant);
    }
  }
  if (plan.rows.size() > rows) plan.rounds = rounds;
  if (plan.sizes.size() == sizes) return left_out;
  const auto compute = [&](const std::string& size) {
    const auto row = std::ranges::find(plan.rows, size, &PlanRow::size);
    return row == plan.rows.end() ? 0 : row->flops_per_step * static_cast<double>(row->steps);
  };
  if (std::ranges::is_permutation(plan.sizes, earlier.sizes))
    plan.sizes = earlier.sizes;
  else
    std::ranges::stable_sort(plan.sizes, {}, compute);
  return left_out;
}

absl::StatusOr<StoredPlan> MergePlans(StoredPlan plan, const StoredPlan& other) {
  if (plan.engine != other.engine) return Conflict("the engine that trained them");
  if (plan.baseline != other.baseline) return Conflict("the baseline");
  if (plan.budget != other.budget || plan.match_parameters != other.match_parameters) {
    return Conflict("the budget");
  }
  if (plan.rounds != other.rounds) return Conflict("the rounds of seeds");
  ABSL_RETURN_IF_ERROR(MergeTasks(plan.tasks, other.tasks));
  for (const std::string& size : other.sizes) {
    if (std::ranges::count(plan.sizes, size) == 0) plan.sizes.push_back(size);
  }
  plan.seeds = std::max(plan.seeds, other.seeds);
  plan.variants.insert(other.variants.begin(), other.variants.end());
  if (!other.resolved_suite.empty() &&
      !absl::StrContains(plan.resolved_suite, other.resolved_suite)) {
    absl::StrAppend(&plan.resolved_suite, plan.resolved_suite.empty() ? "" : "---\n",
                    other.resolved_suite);
  }

  const std::map<RowKey, size_t> index = IndexRows(plan);
  for (const PlanRow& row : other.rows) {
    if (const auto same = index.find(KeyOf(row)); same != index.end()) {
      ABSL_RETURN_IF_ERROR(MergeRow(plan.rows[same->second], row));
    } else {
      plan.rows.push_back(row);
    }
  }
  return plan;
}

void CarryConfirmations(const StoredPlan& previous, StoredPlan& plan) {
  if (previous.engine == plan.engine) plan.confirmation_engine = previous.confirmation_engine;
  std::vector<PlanRow> confirmed = previous.earlier_confirmations;
  const std::map<RowKey, size_t> previous_index = IndexRows(previous);
  for (const PlanRow& row : previous.rows) {
    const auto baseline = previous_index.find({row.task, row.size, previous.baseline});
    if (row.confirmation.empty() || baseline == previous_index.end()) continue;
    PlanRow& kept = confirmed.emplace_back(row);
    kept.confirmed_against = previous.rows[baseline->second].Identity();
    kept.tuning = kept.runs = {};
  }
  const std::map<RowKey, size_t> index = IndexRows(plan);
  for (PlanRow& old : confirmed) {
    const auto same = index.find(KeyOf(old));
    if (same == index.end() || plan.rows[same->second].Identity() != old.Identity()) {
      plan.earlier_confirmations.push_back(std::move(old));
    } else if (auto& runs = plan.rows[same->second].confirmation;
               runs.size() < old.confirmation.size()) {
      PlanRow& row = plan.rows[same->second];
      row.confirmation_attempt = old.confirmation_attempt;
      for (auto& [lender, borrowed] : old.borrowed) {
        std::erase_if(borrowed,
                      [&](const PlanRun& run) { return run.seed < old.confirmation.front().seed; });
        MergeRuns(row.borrowed[lender], borrowed);
      }
      runs = std::move(old.confirmation);
    }
  }
}

}  // namespace ablate
