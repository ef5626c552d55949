#include "results/store/plan.h"

#include <algorithm>
#include <functional>
#include <set>
#include <tuple>

#include "absl/status/status_macros.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

constexpr int64_t kPlanVersion = 3;

// Up to version 2, notes were text and a task was `external` or not. All ids had the engine "1".
// Data was read by other rules.
Json MigrateToVersion3(Json plan) {
  for (const char* list : {"tasks", "cells", "earlier_confirmations"}) {
    if (plan[list].array() == nullptr) continue;
    Json::Array items = *plan[list].array();
    for (Json& item : items) {
      if (item["notes"].array() == nullptr) continue;
      item.Set("notes", EachToJson(*item["notes"].array(), [](const Json& text) {
                 Json note = Encode(Note::Inform("note", ""));
                 note.Set("text", text);
                 return note;
               }));
      if (item["metric"].is_null()) continue;
      const bool external = item["external"] == true;
      item.Set("trainer", Encode(external ? Capabilities() : Capabilities::All()));
      for (const char* key : {"engine", "confirmation_engine"}) plan.Set(key, external ? "" : "1");
    }
    plan.Set(list, std::move(items));
  }
  if (Json request = plan["request"]; request.object() != nullptr) {
    request.Set("old_data_rules", true);
    plan.Set("request", std::move(request));
  }
  return plan;
}

absl::Status CheckRuns(const PlanRow& row) {
  for (const PlanRun& run : row.tuning) ABSL_RETURN_IF_ERROR(CheckIdField(run.id));
  for (const auto& [lender, runs] : row.borrowed) {
    for (const PlanRun& run : runs) ABSL_RETURN_IF_ERROR(CheckIdField(run.id));
  }
  std::set<int64_t> seeds;  // one that counted twice would narrow the interval
  for (const auto* runs : {&row.runs, &row.confirmation}) {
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
  std::set<std::tuple<std::string_view, std::string_view, std::string_view>> rows;
  for (const PlanRow& row : plan.rows) {
    status.Update(CheckRuns(row));
    require(tasks.contains(row.task), "task", "one of the plan's tasks");
    require(row.size.empty() || std::ranges::count(plan.sizes, row.size) == 1, "size",
            "one of the plan's sizes");
    require(rows.emplace(row.task, row.size, row.variant).second, "cells", "free of repeats");
  }
  for (const PlanRow& row : plan.earlier_confirmations) status.Update(CheckRuns(row));
  require(std::ranges::adjacent_find(plan.rounds, std::greater_equal()) == plan.rounds.end() &&
              (plan.rounds.empty() || plan.rounds.front() >= 2),
          "rounds", "rising numbers of seeds, from 2");
  require(plan.design.parts.size() <= MaxParts(plan.design.kind), "parts", "fewer");
  return status;
}

}  // namespace

std::string PlanRow::Identity() const {
  return Json(Json::Array{fingerprint, learning_rate, Encode(tuned)}).Compact();
}

std::string SerializePlan(const StoredPlan& plan) {
  return NewDocument("plan", kPlanVersion, Encode(plan)).Pretty() + "\n";
}

absl::StatusOr<StoredPlan> ParsePlan(std::string_view text) {
  ABSL_ASSIGN_OR_RETURN(Json document, ParseDocument(text, "plan", kPlanVersion));
  if (document["version"].integer() < 3) document = MigrateToVersion3(std::move(document));
  ABSL_ASSIGN_OR_RETURN(StoredPlan plan, Decode<StoredPlan>(document));
  ABSL_RETURN_IF_ERROR(CheckPlan(plan));
  return plan;
}

}  // namespace ablate
