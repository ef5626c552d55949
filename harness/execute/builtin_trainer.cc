#include "harness/execute/builtin_trainer.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/process/resources.h"
#include "base/process/stopwatch.h"
#include "harness/bench/step_time.h"
#include "harness/check/check.h"
#include "harness/execute/run_files.h"
#include "harness/plan/sizing.h"
#include "harness/provenance/provenance.h"
#include "harness/run/pace.h"
#include "harness/training/cost.h"
#include "harness/training/model_optimizer.h"

namespace ablate {
namespace {

// Batches differ in length, so costs are taken over several.
constexpr int64_t kBatchesForCost = 16;
constexpr int64_t kBatchesForTiming = 4;
constexpr int64_t kMaxRowsForCost = 1 << 14;

absl::Status CheckUses(const Cell& cell, const Task& task) {
  const SuiteTask& written = *cell.task->written;
  for (const Candidate& candidate : cell.candidates) {
    ABSL_RETURN_IF_ERROR(
        CheckSetSize(candidate.setup->training.examples, task, written.options.values()));
    if (candidate.setup->training.score_at == ScoreAt::kBest &&
        (!task.info().has_validation || task.CurveBatches().empty())) {
      return written.options.values().Error(
          absl::StrCat("task '", written.name,
                       "' has no validation loss by which to choose the best step; give it a "
                       "validation split, or `score_at: last`"));
    }
  }
  for (const auto& [kind, options] : written.probes) {
    if (kind->check == nullptr || !cell.is_baseline()) continue;
    ABSL_RETURN_IF_ERROR(kind->check(options, task));
  }
  if (!cell.tuned() || task.info().has_validation) return absl::OkStatus();
  return written.options.values().Error(
      absl::StrCat("task '", written.name,
                   "' has no validation split to tune on; give it one, or a single learning_rate"));
}

}  // namespace

absl::Status BuiltInTrainer::InspectTasks() {
  const int64_t bytes_before = PrivateBytes(getpid());
  const Stopwatch stopwatch;
  for (const Cell& cell : study_.cells) {
    ABSL_ASSIGN_OR_RETURN(const Task* const task, tasks_.Get(*cell.task));
    study_.tasks[cell.task->index].info = task->info();
    ABSL_RETURN_IF_ERROR(CheckUses(cell, *task));
  }
  malloc_trim(0);
  study_.data_bytes = std::max<int64_t>(0, PrivateBytes(getpid()) - bytes_before);
  study_.loading_seconds = stopwatch.seconds();
  return absl::OkStatus();
}

absl::StatusOr<RunSpec> BuiltInTrainer::Spec(const Candidate& candidate) {
  ABSL_ASSIGN_OR_RETURN(RunSpec spec, SpecOf(study_, candidate, tasks_));
  spec.threads = static_cast<int>(options_.threads);
  spec.checkpoint_seconds = options_.checkpoint_seconds;
  return spec;
}

absl::StatusOr<ModelSummary> BuiltInTrainer::Describe(const Candidate& candidate) {
  ABSL_ASSIGN_OR_RETURN(const SizedModel sized, SizeModel(study_, candidate));
  ABSL_ASSIGN_OR_RETURN(const RunSpec spec, Spec(candidate));
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Model> model, Model::Build(spec.model, spec.shape));
  ModelSummary summary = {.model = Json::Object{{"model", ToJson(spec.model, JsonForm::kForIds)},
                                                {"shape", ShapeToJson(spec.shape)}},
                          .position_tables = model->has_position_tables(),
                          .notes = sized.notes};
  for (const ComponentKind* kind : model->kinds_used()) {
    summary.source_hashes[absl::StrCat(SlotName(kind->slot), "/", kind->name)] =
        SourceHash(kind->source_file);
  }
  const auto add_hash = [&](std::string_view part, const auto& kind) {
    if (kind.source_file.empty()) return;
    summary.source_hashes[absl::StrCat(part, "/", kind.name)] = SourceHash(kind.source_file);
  };
  add_hash("optimizer", OptimizerOf(spec.training));
  add_hash("schedule", ScheduleOf(spec.training));
  const int64_t count =
      std::clamp<int64_t>(kMaxRowsForCost / spec.training.batch, 1, kBatchesForCost);
  for (const Batch& batch : SampleBatches(*spec.task, spec.training.batch, count)) {
    const Cost cost = EstimateCost(*model, spec.training, batch, spec.threads);
    summary.parameters = cost.parameters;
    summary.flops_per_step += cost.flops_per_step / static_cast<double>(count);
    const auto tokens = [](const Sequences& rows) {
      return std::accumulate(rows.lengths.begin(), rows.lengths.end(), 0.0);
    };
    summary.tokens_per_step +=
        (tokens(batch.source) + tokens(batch.input)) / static_cast<double>(count);
    summary.peak_bytes = std::max(summary.peak_bytes, cost.peak_bytes);
  }
  return summary;
}

absl::StatusOr<RunRecord> BuiltInTrainer::Train(const Candidate& candidate, TrainingJob job,
                                                const RunHooks& hooks) {
  ABSL_ASSIGN_OR_RETURN(RunSpec spec, Spec(candidate));
  spec.training.steps = job.steps;
  spec.training.learning_rate = job.record.learning_rate;
  spec.seed = job.record.seed;
  spec.split = job.scores_validation ? Split::kValidation : Split::kTest;
  spec.checkpoint = CheckpointFolder(options_, job.record.id) + "/state.safetensors";
  if (job.keep_weights) spec.final_weights = WeightsPath(options_, job.record.id);
  if (!job.pretraining_id.empty()) spec.initial_weights = WeightsPath(options_, job.pretraining_id);
  absl::StatusOr<RunRecord> result = ExecuteRun(spec, std::move(job.record), hooks);
  if (!absl::IsDataLoss(result.status())) return result;
  unlink(spec.initial_weights.c_str());
  return absl::DataLossError(
      absl::StrCat(result.status().message(), "; the next command will train it again"));
}

absl::StatusOr<Json> BuiltInTrainer::Check(const Candidate& candidate, bool with_baseline) const {
  ABSL_ASSIGN_OR_RETURN(const SizedModel own, SizeModel(study_, candidate));
  ABSL_ASSIGN_OR_RETURN(const SizedModel baseline,
                        with_baseline ? SizeModel(study_, candidate.cell->baseline->first()) : own);
  const CheckReport report =
      CheckModel(own.model, own.shape, with_baseline ? &baseline.model : nullptr);
  return Json::Object{{"failures", Json::ArrayOf(report.failures)},
                      {"notes", Json::ArrayOf(report.notes)}};
}

absl::StatusOr<Json> BuiltInTrainer::MeasureRun(const Candidate& candidate, double flops_per_step) {
  ABSL_ASSIGN_OR_RETURN(const RunSpec spec, Spec(candidate));
  ABSL_ASSIGN_OR_RETURN(const Pace pace, MeasurePace(spec, flops_per_step));
  return Json::Object{{"step_seconds", pace.step_seconds}, {"other_seconds", pace.other_seconds}};
}

absl::StatusOr<Json> BuiltInTrainer::TimeSteps(const std::vector<const Candidate*>& candidates,
                                               int threads) {
  std::vector<StepCase> cases;
  for (const Candidate* candidate : candidates) {
    ABSL_ASSIGN_OR_RETURN(const RunSpec spec, Spec(*candidate));
    std::vector<Batch> batches = SampleBatches(*spec.task, spec.training.batch, kBatchesForTiming);
    // Each round of a timing goes through them all, so one is enough where they have one shape.
    const auto lengths = [](const Batch& batch) {
      return std::pair(batch.input.length, batch.source.length);
    };
    if (std::ranges::count(batches, lengths(batches[0]), lengths) == kBatchesForTiming)
      batches.resize(1);
    // A round must also hold the steps in which the optimizer does more.
    ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Model> model, Model::Build(spec.model, spec.shape));
    const int64_t period = ModelOptimizer(spec.training, model->parameters()).period();
    const int64_t steps = std::lcm(std::ssize(batches), period);
    batches.reserve(steps);
    for (size_t i = 0; std::ssize(batches) < steps; ++i) batches.push_back(batches[i]);
    cases.push_back({.name = absl::StrCat(cases.size()),
                     .model = spec.model,
                     .shape = spec.shape,
                     .training = spec.training,
                     .batches = std::move(batches)});
  }
  Json times;
  for (const std::vector<double>& rounds : MeasureStepMs(cases, threads))
    times.Append(Json::ArrayOf(rounds));
  return times;
}

Json ShapeToJson(const TaskShape& shape) {
  return Json::Object{{"vocabulary", shape.vocabulary},
                      {"input_width", shape.input_width},
                      {"prediction", static_cast<int>(shape.prediction)},
                      {"outputs", shape.outputs},
                      {"max_length", shape.max_length}};
}

TaskShape ShapeFromJson(const Json& json) {
  const auto member = [&](std::string_view key) { return json[key].integer().value_or(0); };
  return {member("vocabulary"), member("input_width"),
          static_cast<Prediction>(member("prediction")), member("outputs"), member("max_length")};
}

}  // namespace ablate
