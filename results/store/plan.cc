#include "results/store/plan.h"

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "absl/status/status_macros.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

constexpr int64_t kPlanVersion = 1;
constexpr std::array<std::string_view, 3> kStatusNames = {"planned", "n/a", "invalid"};

template <typename Item>
std::vector<Item> EachFromJson(const std::vector<JsonFields>& objects,
                               Item (*convert)(const JsonFields&)) {
  std::vector<Item> items;
  items.reserve(objects.size());
  for (const JsonFields& object : objects) items.push_back(convert(object));
  return items;
}

Json TaskToJson(const PlanTask& task) {
  Json json = Json::Object{{"name", task.name},
                           {"metric", task.metric},
                           {"higher_is_better", task.higher_is_better},
                           {"floor", task.floor},
                           {"floor_rule", task.floor_rule},
                           {"solved_at", task.solved_at},
                           {"margin", task.margin},
                           {"training_length", task.training_length},
                           {"data_hash", task.data_hash},
                           {"notes", Json::ArrayOf(task.notes)}};
  if (const auto& [name, key, value] = task.series; !name.empty()) {
    json.Set("series", Json::Object{{"name", name}, {"key", key}, {"value", value}});
  }
  if (const auto& [source, scores] = task.published; !scores.empty()) {
    json.Set("published", Json::Object{{"source", source}, {"scores", Json::ObjectOf(scores)}});
  }
  return json;
}

PlanTask TaskFromJson(const JsonFields& fields) {
  PlanTask task = {.name = fields.Text("name"),
                   .metric = fields.Text("metric"),
                   .higher_is_better = fields.Flag("higher_is_better"),
                   .floor = fields.OptionalReal("floor"),
                   .floor_rule = fields.Text("floor_rule"),
                   .solved_at = fields.OptionalReal("solved_at"),
                   .margin = fields.OptionalReal("margin"),
                   .training_length = fields.Integer("training_length"),
                   .data_hash = fields.Text("data_hash"),
                   .notes = fields.Texts("notes")};
  if (!fields.Raw("series").is_null()) {
    const JsonFields series = fields.Object("series");
    task.series = {series.Text("name"), series.Text("key"), series.Real("value")};
  }
  if (!fields.Raw("published").is_null()) {
    const JsonFields published = fields.Object("published");
    task.published = {published.Text("source"), published.RealMap("scores")};
  }
  return task;
}

Json RunToJson(const PlanRun& run) {
  return Json::Object{{"id", run.id}, {"seed", run.seed}, {"learning_rate", run.learning_rate}};
}

PlanRun RunFromJson(const JsonFields& fields) {
  return {fields.Id("id"), fields.Integer("seed"), fields.Real("learning_rate")};
}

Json CellToJson(const PlanCell& cell) {
  return Json::Object{{"task", cell.task},
                      {"size", cell.size},
                      {"variant", cell.variant},
                      {"status", kStatusNames[static_cast<size_t>(cell.status)]},
                      {"reason", cell.reason},
                      {"notes", Json::ArrayOf(cell.notes)},
                      {"untrained_positions", cell.untrained_positions},
                      {"fingerprint", cell.fingerprint},
                      {"timing_id", cell.timing_id},
                      {"parameters", cell.parameters},
                      {"flops_per_step", cell.flops_per_step},
                      {"steps", cell.steps},
                      {"tuning", EachToJson(cell.tuning, RunToJson)},
                      {"learning_rate", cell.learning_rate},
                      {"runs", EachToJson(cell.runs, RunToJson)},
                      {"confirmation", EachToJson(cell.confirmation, RunToJson)}};
}

PlanCell CellFromJson(const JsonFields& fields) {
  PlanCell cell{.task = fields.Text("task"),
                .size = fields.Text("size"),
                .variant = fields.Text("variant"),
                .status = static_cast<CellStatus>(fields.Choice("status", kStatusNames)),
                .reason = fields.Text("reason"),
                .notes = fields.Texts("notes"),
                .untrained_positions = fields.Flag("untrained_positions"),
                .fingerprint = fields.Text("fingerprint"),
                .timing_id = fields.Text("timing_id"),
                .parameters = fields.Integer("parameters"),
                .flops_per_step = fields.Real("flops_per_step"),
                .steps = fields.Integer("steps"),
                .tuning = EachFromJson(fields.Objects("tuning"), RunFromJson),
                .learning_rate = fields.OptionalReal("learning_rate"),
                .runs = EachFromJson(fields.Objects("runs"), RunFromJson),
                .confirmation = EachFromJson(fields.Objects("confirmation"), RunFromJson)};
  // A seed that counted twice would narrow the interval.
  std::set<int64_t> seeds;
  for (const auto* runs : {&cell.runs, &cell.confirmation}) {
    for (const PlanRun& run : *runs) {
      fields.Require(seeds.insert(run.seed).second, "seed", "different for each run of a cell");
    }
  }
  return cell;
}

void CheckNames(const StoredPlan& plan, const JsonFields& fields) {
  std::set<std::string_view> tasks;
  for (const PlanTask& task : plan.tasks) {
    fields.Require(tasks.insert(task.name).second, "name", "different for each task");
  }
  std::set<std::tuple<std::string_view, std::string_view, std::string_view>> cells;
  for (const PlanCell& cell : plan.cells) {
    fields.Require(tasks.contains(cell.task), "task", "one of the plan's tasks");
    fields.Require(cell.size.empty() || std::ranges::count(plan.sizes, cell.size) == 1, "size",
                   "one of the plan's sizes");
    fields.Require(cells.emplace(cell.task, cell.size, cell.variant).second, "cells",
                   "free of repeats");
  }
}

}  // namespace

std::string SerializePlan(const StoredPlan& plan) {
  Json::Object members = {{"suite", plan.suite},
                          {"command", plan.command},
                          {"request", plan.request},
                          {"baseline", plan.baseline},
                          {"budget", plan.budget},
                          {"match_parameters", plan.match_parameters},
                          {"seeds", plan.seeds},
                          {"sizes", Json::ArrayOf(plan.sizes)},
                          {"tasks", EachToJson(plan.tasks, TaskToJson)}};
  members.emplace_back("cells", EachToJson(plan.cells, CellToJson));
  return NewDocument("plan", kPlanVersion, std::move(members)).Pretty() + "\n";
}

absl::StatusOr<StoredPlan> ParsePlan(std::string_view text) {
  ABSL_ASSIGN_OR_RETURN(const Json document, ParseDocument(text, "plan", kPlanVersion));
  absl::Status status;
  const JsonFields fields(document, status);
  StoredPlan plan{.suite = fields.Text("suite"),
                  .command = fields.Text("command"),
                  .request = fields.Raw("request"),
                  .baseline = fields.Text("baseline"),
                  .budget = fields.Text("budget"),
                  .match_parameters = fields.Flag("match_parameters"),
                  .seeds = fields.Integer("seeds"),
                  .sizes = fields.Texts("sizes"),
                  .tasks = EachFromJson(fields.Objects("tasks"), TaskFromJson),
                  .cells = EachFromJson(fields.Objects("cells"), CellFromJson)};
  CheckNames(plan, fields);
  ABSL_RETURN_IF_ERROR(status);
  return plan;
}

}  // namespace ablate
