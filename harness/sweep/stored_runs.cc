#include "harness/sweep/stored_runs.h"

#include <algorithm>
#include <cmath>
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
#include "harness/execute/scheduler.h"
#include "harness/plan/ids.h"
#include "harness/run/run.h"
#include "harness/run/weights.h"
#include "harness/sweep/sweep.h"
#include "harness/trainer/builtin/sizing.h"
#include "harness/training/inference.h"
#include "harness/variant/horizons.h"
#include "results/document/wording.h"
#include "results/store/store.h"

namespace ablate {
namespace {

absl::Status CheckNames(const std::vector<std::string>& chosen, std::string_view noun,
                        const StoredPlan& plan, std::string PlanRow::* name) {
  std::set<std::string> known;
  for (const PlanRow& row : plan.rows) known.insert(row.*name);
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

// The record of the row's run, if it is chosen and ended well.
std::optional<RunRecord> ChosenRecord(const RunChoice& choice, const PlanRow& row) {
  const auto allows = [](const std::vector<std::string>& names, const std::string& name) {
    return names.empty() || std::ranges::count(names, name) > 0;
  };
  if (!allows(choice.variants, row.variant) || !allows(choice.tasks, row.task) ||
      !allows(choice.sizes, row.size))
    return std::nullopt;
  const auto run =
      choice.seed ? std::ranges::find(row.runs, *choice.seed, &PlanRun::seed) : row.runs.begin();
  if (run == row.runs.end()) return std::nullopt;
  absl::StatusOr<RunRecord> record = ResultStore(choice.folder).LoadRecord(run->id);
  if (!record.ok() || record->status != RunStatus::kOk) return std::nullopt;
  return *std::move(record);
}

// `spec` is the row's; the record gives the rest.
RunSpec SpecOfRun(RunSpec spec, const RunRecord& record, const SweepOptions& options) {
  spec.probes.clear();
  spec.seed = record.seed;
  spec.training.learning_rate = record.learning_rate;
  spec.final_weights = options.store().WeightsPath(record.id);
  if (const std::string* source = record.configuration["init_from"].string()) {
    spec.initial_weights = options.store().WeightsPath(*source);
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

absl::Status RequireStoredScore(const StoredRun& run, const Model& model) {
  const std::string& metric = run.spec.task->info().metric;
  Inference inference(model, 1, run.spec.training.precision);
  const double now = run.spec.task->Evaluate(Split::kTest, inference).metrics.at(metric);
  const double then = ScoreOf(run.record, metric).value_or(0);
  // Round-off moves a loss little, but may flip some answers.
  const double tolerance = metric == "loss" ? 1e-3 : 1e-2;
  if (std::abs(now - then) <= tolerance * std::max(1.0, std::abs(then))) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrFormat("the code or the data of %s has changed since it was trained: its weights' "
                      "%s was %.4g, and is now %.4g",
                      run.row.Name(), metric, then, now));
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
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Model> model, StartingModel(trained));
  if (code_changed) {
    ABSL_RETURN_IF_ERROR(RequireStoredScore(*this, *model));
  }
  return model;
}

absl::Status VisitStoredRuns(const RunChoice& asked, SweepListener& listener,
                             absl::FunctionRef<absl::Status(const StoredRun&)> visit) {
  SweepOptions options;
  ABSL_ASSIGN_OR_RETURN(const StoredPlan plan, LoadPlanToExtend(asked.folder, options));
  if (plan.tasks.empty() || !plan.tasks.front().trainer.keeps_models) {
    return absl::InvalidArgumentError(
        "the runs of an external task leave no model of ours to look into");
  }
  const RunChoice choice = SpeltOut(asked, plan);
  ABSL_RETURN_IF_ERROR(CheckNames(choice.variants, "variant", plan, &PlanRow::variant));
  ABSL_RETURN_IF_ERROR(CheckNames(choice.tasks, "task", plan, &PlanRow::task));
  ABSL_RETURN_IF_ERROR(CheckNames(choice.sizes, "size", plan, &PlanRow::size));

  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Sweep> sweep, Sweep::Open(options, listener));
  TaskCache tasks(sweep->study());
  const std::unique_ptr<Trainer> trainer = sweep->MakeTrainer();
  for (const Row& row : sweep->study().rows) {
    const PlanRow* const stored = FindRow(plan, row);
    const std::optional<RunRecord> record =
        stored != nullptr ? ChosenRecord(choice, *stored) : std::nullopt;
    if (!record) continue;
    const Setting setting = ChosenSetting(row, *stored).value_or(Setting{&row.first()});
    ABSL_ASSIGN_OR_RETURN(RunSpec spec, SpecOf(sweep->study(), *setting.candidate, tasks));
    spec.training = TrainingOfRun(*setting.candidate->config, record->steps);
    spec.backend = trainer->BackendOf(*setting.candidate);
    StoredRun run = {row, *setting.candidate->config, *record,
                     SpecOfRun(std::move(spec), *record, options),
                     stored->fingerprint != row.fingerprint};
    if (std::error_code error;
        run.code_changed && !std::filesystem::exists(run.spec.final_weights, error)) {
      if (plan.engine == TrainerOf(sweep->study().suite).engine()) {
        return absl::FailedPreconditionError(absl::StrCat(
            "the code or the data of ", row.Name(),
            " has changed since it was trained; first run, with this folder as --out: ",
            plan.command));
      }
      // What another engine trains is not that run, so it gets no weights under that run's id.
      run.spec.final_weights =
          options.store().WeightsPath(RunId(setting, record->seed, record->id));
      run.code_changed = false;
    }
    ABSL_RETURN_IF_ERROR(visit(run));
  }
  return absl::OkStatus();
}

}  // namespace ablate
