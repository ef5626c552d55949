#include "results/store/plan.h"

#include <algorithm>
#include <functional>
#include <set>
#include <tuple>

#include "absl/status/status_macros.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

// Only a plan with rounds is written as version 2. A reader of version 1 would take their seeds for
// a number fixed beforehand, and give verdicts that they do not support.
constexpr int64_t kPlanVersion = 2;

absl::Status CheckRuns(const PlanCell& cell) {
  for (const PlanRun& run : cell.tuning) ABSL_RETURN_IF_ERROR(CheckIdField(run.id));
  std::set<int64_t> seeds;  // one that counted twice would narrow the interval
  for (const auto* runs : {&cell.runs, &cell.confirmation}) {
    for (const PlanRun& run : *runs) {
      ABSL_RETURN_IF_ERROR(CheckIdField(run.id));
      ABSL_RETURN_IF_ERROR(RequireOfField(seeds.insert(run.seed).second, "seed",
                                          "different for each run of a cell"));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckPlan(const StoredPlan& plan) {
  absl::Status status;
  const auto require = [&](bool holds, std::string_view key, std::string_view expected) {
    status.Update(RequireOfField(holds, key, expected));
  };
  std::set<std::string_view> tasks;
  for (const PlanTask& task : plan.tasks) {
    require(tasks.insert(task.name).second, "name", "different for each task");
  }
  std::set<std::tuple<std::string_view, std::string_view, std::string_view>> cells;
  for (const PlanCell& cell : plan.cells) {
    status.Update(CheckRuns(cell));
    require(tasks.contains(cell.task), "task", "one of the plan's tasks");
    require(cell.size.empty() || std::ranges::count(plan.sizes, cell.size) == 1, "size",
            "one of the plan's sizes");
    require(cells.emplace(cell.task, cell.size, cell.variant).second, "cells", "free of repeats");
  }
  for (const PlanCell& cell : plan.earlier_confirmations) status.Update(CheckRuns(cell));
  require(std::ranges::adjacent_find(plan.rounds, std::greater_equal()) == plan.rounds.end() &&
              (plan.rounds.empty() || plan.rounds.front() >= 2),
          "rounds", "rising numbers of seeds, from 2");
  require(plan.design.parts.size() <= MaxParts(plan.design.kind), "parts", "fewer");
  return status;
}

}  // namespace

std::string PlanCell::Identity() const {
  return Json(Json::Array{fingerprint, learning_rate, Encode(tuned)}).Compact();
}

std::string SerializePlan(const StoredPlan& plan) {
  return NewDocument("plan", plan.rounds.empty() ? 1 : kPlanVersion, Encode(plan)).Pretty() + "\n";
}

absl::StatusOr<StoredPlan> ParsePlan(std::string_view text) {
  ABSL_ASSIGN_OR_RETURN(StoredPlan plan, DecodeDocument<StoredPlan>(text, "plan", kPlanVersion));
  ABSL_RETURN_IF_ERROR(CheckPlan(plan));
  return plan;
}

}  // namespace ablate
