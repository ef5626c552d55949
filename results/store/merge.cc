// The functions of plan.h that join two plans.

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "results/store/plan.h"

namespace ablate {
namespace {

using CellKey = std::tuple<std::string, std::string, std::string>;

CellKey KeyOf(const PlanCell& cell) { return {cell.task, cell.size, cell.variant}; }

std::map<CellKey, size_t> IndexCells(const StoredPlan& plan) {
  std::map<CellKey, size_t> index;
  for (size_t i = 0; i < plan.cells.size(); ++i) index[KeyOf(plan.cells[i])] = i;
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

absl::Status MergeCell(PlanCell& cell, const PlanCell& other) {
  const std::string name = absl::StrCat("'", cell.variant, "' on '", cell.task, "'");
  if (cell.learning_rate && other.learning_rate &&
      std::tie(cell.learning_rate, cell.tuned) != std::tie(other.learning_rate, other.tuned)) {
    return Conflict(absl::StrCat("the learning rate of ", name));
  }
  if (cell.fingerprint != other.fingerprint || !MergeRuns(cell.tuning, other.tuning) ||
      !MergeRuns(cell.runs, other.runs) || !MergeRuns(cell.confirmation, other.confirmation)) {
    return Conflict(absl::StrCat("the settings or the code of ", name));
  }
  if (!cell.learning_rate && other.learning_rate) {  // the choice decides the model and its cost
    std::tie(cell.learning_rate, cell.tuned, cell.timing_id, cell.parameters, cell.flops_per_step,
             cell.steps) = std::tie(other.learning_rate, other.tuned, other.timing_id,
                                    other.parameters, other.flops_per_step, other.steps);
  }
  // A shard may have checked only its own variants.
  if (cell.status == CellStatus::kPlanned && other.status != CellStatus::kPlanned) {
    cell.status = other.status;
    cell.reason = other.reason;
  }
  if (cell.notes.empty()) cell.notes = other.notes;
  if (cell.steps == 0) cell.steps = other.steps;  // a time budget is measured by its own shard
  // A seed that one plan screened with cannot confirm the other's screen.
  std::erase_if(cell.confirmation, [&](const PlanRun& run) {
    return std::ranges::count(cell.runs, run.seed, &PlanRun::seed) > 0;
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

}  // namespace

absl::StatusOr<StoredPlan> MergePlans(StoredPlan plan, const StoredPlan& other) {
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

  const std::map<CellKey, size_t> index = IndexCells(plan);
  for (const PlanCell& cell : other.cells) {
    if (const auto same = index.find(KeyOf(cell)); same != index.end()) {
      ABSL_RETURN_IF_ERROR(MergeCell(plan.cells[same->second], cell));
    } else {
      plan.cells.push_back(cell);
    }
  }
  return plan;
}

void CarryConfirmations(const StoredPlan& previous, StoredPlan& plan) {
  std::vector<PlanCell> confirmed = previous.earlier_confirmations;
  const std::map<CellKey, size_t> previous_index = IndexCells(previous);
  for (const PlanCell& cell : previous.cells) {
    const auto baseline = previous_index.find({cell.task, cell.size, previous.baseline});
    if (cell.confirmation.empty() || baseline == previous_index.end()) continue;
    PlanCell& kept = confirmed.emplace_back(cell);
    kept.confirmed_against = previous.cells[baseline->second].Identity();
    kept.tuning = kept.runs = {};
  }
  const std::map<CellKey, size_t> index = IndexCells(plan);
  for (PlanCell& old : confirmed) {
    const auto same = index.find(KeyOf(old));
    if (same == index.end() || plan.cells[same->second].Identity() != old.Identity()) {
      plan.earlier_confirmations.push_back(std::move(old));
    } else if (auto& runs = plan.cells[same->second].confirmation;
               runs.size() < old.confirmation.size()) {
      runs = std::move(old.confirmation);
    }
  }
}

}  // namespace ablate
