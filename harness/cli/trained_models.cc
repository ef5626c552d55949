#include "harness/cli/trained_models.h"

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <memory>
#include <set>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/names.h"
#include "base/process/signals.h"
#include "harness/cli/progress.h"
#include "harness/cli/sweep_flags.h"
#include "harness/execute/run_files.h"
#include "harness/execute/scheduler.h"
#include "harness/execute/sweep.h"
#include "harness/plan/sizing.h"
#include "harness/run/run.h"
#include "harness/run/weights.h"
#include "results/document/wording.h"
#include "results/store/store.h"

namespace ablate {
namespace {

absl::Status CheckNames(const std::vector<std::string>& chosen, std::string_view noun,
                        const StoredPlan& plan, std::string PlanCell::* name) {
  std::set<std::string> known;
  for (const PlanCell& cell : plan.cells) known.insert(cell.*name);
  for (const std::string& wanted : chosen) {
    if (known.contains(wanted)) continue;
    return absl::InvalidArgumentError(
        UnknownName(noun, wanted, std::vector(known.begin(), known.end())));
  }
  return absl::OkStatus();
}

// With each series' name replaced by those of its tasks.
RunChoice SpeltOut(RunChoice choice, const StoredPlan& plan) {
  for (const std::string& name : std::exchange(choice.tasks, {})) {
    const size_t before = choice.tasks.size();
    for (const PlanTask& task : plan.tasks) {
      if (task.series.name == name) choice.tasks.push_back(task.name);
    }
    if (choice.tasks.size() == before) choice.tasks.push_back(name);
  }
  return choice;
}

// The record of the cell's run, if it is chosen and ended well.
std::optional<RunRecord> ChosenRecord(const RunChoice& choice, const PlanCell& cell) {
  const auto allows = [](const std::vector<std::string>& names, const std::string& name) {
    return names.empty() || std::ranges::count(names, name) > 0;
  };
  if (!allows(choice.variants, cell.variant) || !allows(choice.tasks, cell.task) ||
      !allows(choice.sizes, cell.size))
    return std::nullopt;
  const auto run =
      choice.seed ? std::ranges::find(cell.runs, *choice.seed, &PlanRun::seed) : cell.runs.begin();
  if (run == cell.runs.end()) return std::nullopt;
  absl::StatusOr<RunRecord> record = ResultStore(choice.folder).LoadRecord(run->id);
  if (!record.ok() || record->status != RunStatus::kOk) return std::nullopt;
  return *std::move(record);
}

// `spec` is the row's; the record gives the rest.
RunSpec SpecOfRun(RunSpec spec, const RunRecord& record, const SweepOptions& options) {
  spec.probes.clear();
  spec.seed = record.seed;
  spec.training.steps = record.steps;
  spec.training.learning_rate = record.learning_rate;
  spec.final_weights = WeightsPath(options, record.id);
  if (const std::string* source = record.configuration["init_from"].string()) {
    spec.initial_weights = WeightsPath(options, *source);
  }
  return spec;
}

void WarnIfScoreDiffers(const std::string& metric, const RunRecord& again,
                        const RunRecord& stored) {
  const std::optional<double> now = ScoreOf(again, metric);
  const std::optional<double> then = ScoreOf(stored, metric);
  if (!now || !then || *now == *then) return;
  std::cerr << absl::StrFormat(
      "warning: this model's %s is %.7g, and the stored run's %.7g. Another processor or release "
      "rounds differently; --keep-weights keeps the very model that was scored.\n",
      metric, *now, *then);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Model>> StoredRun::TrainedModel() const {
  if (std::error_code error; !std::filesystem::exists(spec.final_weights, error)) {
    std::cerr << "Training " << Printable(record.variant) << " on " << Printable(record.task)
              << " again, since its weights were not kept.\n";
    ABSL_ASSIGN_OR_RETURN(
        const RunRecord again,
        ExecuteRun(spec, {}, {.keep_going = [](double) { return !Interrupted(); }}));
    WarnIfScoreDiffers(spec.task->info().metric, again, record);
  }
  if (Interrupted()) return InterruptedError();
  RunSpec trained = spec;
  trained.initial_weights = spec.final_weights;
  return StartingModel(trained);
}

absl::Status VisitStoredRuns(const RunChoice& asked,
                             absl::FunctionRef<absl::Status(const StoredRun&)> visit) {
  SweepOptions options;
  ABSL_ASSIGN_OR_RETURN(const StoredPlan plan, LoadPlanToExtend(asked.folder, options));
  if (std::ranges::any_of(plan.tasks, &PlanTask::external)) {
    return absl::InvalidArgumentError(
        "the runs of an external task leave no model of ours to look into");
  }
  const RunChoice choice = SpeltOut(asked, plan);
  ABSL_RETURN_IF_ERROR(CheckNames(choice.variants, "variant", plan, &PlanCell::variant));
  ABSL_RETURN_IF_ERROR(CheckNames(choice.tasks, "task", plan, &PlanCell::task));
  ABSL_RETURN_IF_ERROR(CheckNames(choice.sizes, "size", plan, &PlanCell::size));
  Progress progress;
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Sweep> sweep, Sweep::Open(options, progress));
  TaskCache tasks(sweep->study);
  for (const Cell& cell : sweep->study.cells) {
    const PlanCell* const stored = FindCell(plan, cell);
    const std::optional<RunRecord> record =
        stored != nullptr ? ChosenRecord(choice, *stored) : std::nullopt;
    if (!record) continue;
    ABSL_RETURN_IF_ERROR(RefuseIfChanged(plan, cell));
    const Candidate& trained =
        *ChosenSetting(cell, *stored).value_or(Setting{&cell.first()}).candidate;
    ABSL_ASSIGN_OR_RETURN(RunSpec spec, SpecOf(sweep->study, trained, tasks));
    ABSL_RETURN_IF_ERROR(
        visit({cell, *trained.setup, *record, SpecOfRun(std::move(spec), *record, options)}));
  }
  return absl::OkStatus();
}

}  // namespace ablate
