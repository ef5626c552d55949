#include "harness/sweep/errands.h"

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <map>
#include <utility>

#include "absl/log/check.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "harness/bench/step_time.h"
#include "harness/check/check.h"
#include "harness/model/model.h"
#include "harness/provenance/provenance.h"
#include "harness/run/pace.h"
#include "harness/sweep/folder_locks.h"
#include "harness/sweep/interrupt.h"
#include "harness/sweep/run_files.h"
#include "harness/sweep/study.h"
#include "harness/training/cost.h"
#include "results/store/store.h"

namespace ablate {
namespace {

// Batches differ in length, so costs are taken over several.
constexpr int64_t kBatchesForCost = 16;
constexpr int64_t kBatchesForTiming = 4;
constexpr int64_t kMostRowsForCost = 1 << 14;

// Requests come from this same program, so a missing member is a programmer's error.
template <typename T>
T Given(std::optional<T> member) {
  CHECK(member.has_value());
  return *member;
}

// The mean FLOPs and the greatest memory.
Cost CostOver(const std::vector<Batch>& batches, const Model& model, const RunSpec& spec) {
  Cost total{};
  for (const Batch& batch : batches) {
    const Cost cost = EstimateCost(model, spec.training, batch, spec.threads);
    total.parameters = cost.parameters;
    total.flops_per_step += cost.flops_per_step / static_cast<double>(batches.size());
    total.peak_bytes = std::max(total.peak_bytes, cost.peak_bytes);
  }
  return total;
}

// Each round of a timing goes through them all, so one is enough where they have one shape.
std::vector<Batch> TimingBatches(const RunSpec& spec) {
  std::vector<Batch> batches = SampleBatches(*spec.task, spec.training.batch, kBatchesForTiming);
  const bool alike = std::ranges::all_of(batches, [&](const Batch& batch) {
    return batch.input.length == batches[0].input.length &&
           batch.source.length == batches[0].source.length;
  });
  if (alike) batches.resize(1);
  return batches;
}

Json SourceHashes(const Model& model) {
  std::map<std::string, std::string> hashes;
  for (const ComponentKind* kind : model.kinds_used()) {
    hashes[absl::StrCat(kSlotNames[static_cast<size_t>(kind->slot)], "/", kind->name)] =
        SourceHash(kind->source_file);
  }
  return Json::ObjectOf(hashes);
}

}  // namespace

Errands::Errands(SweepRequest request, Suite suite, std::vector<TaskShape> shapes,
                 std::function<void(double)> report)
    : request_(std::move(request)),
      grid_(std::move(suite)),
      shelf_(grid_),
      designer_(grid_, std::move(shapes)),
      report_(std::move(report)) {}

absl::StatusOr<Json> Errands::Do(const Json& errand) {
  const Json& name = errand["errand"];
  const size_t row = Given(errand["row"].integer());
  if (name == "describe") return Describe(row);
  if (name == "check") return Check(row, Given(errand["with_baseline"].boolean()));
  if (name == "pace") return MeasureRun(row, errand);
  if (name == "time") return TimeSteps(errand);
  CHECK(name == "train");
  return Train(row, errand);
}

absl::StatusOr<RunSpec> Errands::SpecOf(size_t row) {
  ABSL_ASSIGN_OR_RETURN(RunSpec spec, SpecOfRow(grid_, row, designer_, shelf_));
  spec.threads = static_cast<int>(request_.threads);
  spec.checkpoint_seconds = request_.checkpoint_seconds;
  return spec;
}

absl::StatusOr<Json> Errands::Describe(size_t row) {
  ABSL_ASSIGN_OR_RETURN(const Design design, designer_.DesignRow(row));
  ABSL_ASSIGN_OR_RETURN(const RunSpec spec, SpecOf(row));
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Model> model, Model::Build(spec.model, spec.shape));
  const int64_t batches =
      std::clamp<int64_t>(kMostRowsForCost / spec.training.batch, 1, kBatchesForCost);
  const Cost cost = CostOver(SampleBatches(*spec.task, spec.training.batch, batches), *model, spec);
  return Json::Object{
      {"model", Json::Object{{"model", ToJson(spec.model)}, {"shape", ShapeToJson(spec.shape)}}},
      {"source_hashes", SourceHashes(*model)},
      {"parameters", cost.parameters},
      {"flops_per_step", cost.flops_per_step},
      {"peak_bytes", cost.peak_bytes},
      {"position_tables", model->has_position_tables()},
      {"notes", Json::ArrayOf(design.notes)}};
}

absl::StatusOr<Json> Errands::Check(size_t row, bool with_baseline) const {
  ABSL_ASSIGN_OR_RETURN(const Design design, designer_.DesignRow(row));
  std::optional<Design> baseline;
  if (with_baseline) {
    ABSL_ASSIGN_OR_RETURN(baseline, designer_.DesignRow(grid_.baseline(row)));
  }
  const CheckReport report =
      CheckModel(design.model, design.shape, baseline ? &baseline->model : nullptr);
  return Json::Object{{"failures", Json::ArrayOf(report.failures)},
                      {"notes", Json::ArrayOf(report.notes)}};
}

absl::StatusOr<Json> Errands::MeasureRun(size_t row, const Json& errand) {
  ABSL_ASSIGN_OR_RETURN(RunSpec spec, SpecOf(row));
  spec.training.steps = Given(errand["steps"].integer());
  ABSL_ASSIGN_OR_RETURN(const Pace pace,
                        MeasurePace(spec, Given(errand["flops_per_step"].number())));
  return Json::Object{{"step_seconds", pace.step_seconds}, {"other_seconds", pace.other_seconds}};
}

absl::StatusOr<Json> Errands::TimeSteps(const Json& errand) {
  const FolderLocks locks(request_.out);
  if (!locks.ReserveThisHost()) return Json();
  std::vector<StepCase> cases;
  for (const Json& row : *errand["rows"].array()) {
    ABSL_ASSIGN_OR_RETURN(const RunSpec spec, SpecOf(Given(row.integer())));
    cases.push_back({.name = absl::StrCat(cases.size()),
                     .model = spec.model,
                     .shape = spec.shape,
                     .training = spec.training,
                     .batches = TimingBatches(spec)});
  }
  const auto threads = static_cast<int>(Given(errand["threads"].integer()));
  Json::Array timings;
  for (const std::vector<double>& rounds : MeasureStepMs(cases, threads)) {
    timings.emplace_back(Json::Object{{"step_ms", Json::ArrayOf(rounds)}});
  }
  return Json::Object{{"timings", timings}};
}

absl::StatusOr<Json> Errands::Train(size_t row, const Json& errand) {
  ABSL_ASSIGN_OR_RETURN(RunRecord record, ParseRecord(*errand["record"].string()));
  const FolderLocks locks(request_.out);
  if (!locks.ShareThisHost() || !locks.Claim(record.id)) return Json();

  const bool keep_weights = Given(errand["keep_weights"].boolean());
  if (const absl::StatusOr<RunRecord> stored = LoadCurrentRecord(request_, record.id);
      stored.ok() && IsFinished(request_, record.id, stored->status, keep_weights)) {
    return Json::Object{};  // another sweep has done it
  }
  ABSL_ASSIGN_OR_RETURN(RunSpec spec, SpecOf(row));
  if (spec.task->info().data_hash != record.data_hash) {
    return absl::AbortedError("its data has changed since this command began");
  }
  spec.training.steps = Given(errand["steps"].integer());
  spec.training.learning_rate = record.learning_rate;
  spec.seed = record.seed;
  spec.split = record.seed == kTuningSeed && spec.task->info().has_validation ? Split::kValidation
                                                                              : Split::kTest;
  spec.checkpoint = CheckpointFolder(request_, record.id) + "/state.safetensors";
  if (keep_weights) spec.final_weights = WeightsPath(request_, record.id);
  if (const std::string& source = *errand["pretraining_id"].string(); !source.empty()) {
    spec.initial_weights = WeightsPath(request_, source);
  }
  ABSL_RETURN_IF_ERROR(TrainAndSave(spec, std::move(record)));
  return Json::Object{};
}

absl::Status Errands::TrainAndSave(const RunSpec& spec, RunRecord record) const {
  const RunHooks hooks = {
      .carry_on =
          [this](double share) {
            report_(share);
            return !Interrupted();
          },
      .warn = [](std::string_view warning) { std::cerr << "warning: " << warning << "\n"; }};
  const absl::StatusOr<RunRecord> result = ExecuteRun(spec, std::move(record), hooks);
  std::error_code ignored;
  if (absl::IsDataLoss(result.status())) {
    std::filesystem::remove(spec.initial_weights, ignored);
    return absl::DataLossError(
        absl::StrCat(result.status().message(), "; the next command will train it again"));
  }
  ABSL_RETURN_IF_ERROR(result.status());
  ABSL_RETURN_IF_ERROR(ResultStore(request_.out).SaveRecord(*result));
  std::filesystem::remove_all(CheckpointFolder(request_, result->id), ignored);
  return absl::OkStatus();
}

Json ShapeToJson(const TaskShape& shape) {
  return Json::Object{{"vocabulary", shape.vocabulary},
                      {"input_width", shape.input_width},
                      {"prediction", static_cast<int>(shape.prediction)},
                      {"outputs", shape.outputs},
                      {"max_length", shape.max_length}};
}

TaskShape ShapeFromJson(const Json& json) {
  return {.vocabulary = Given(json["vocabulary"].integer()),
          .input_width = Given(json["input_width"].integer()),
          .prediction = static_cast<Prediction>(Given(json["prediction"].integer())),
          .outputs = Given(json["outputs"].integer()),
          .max_length = Given(json["max_length"].integer())};
}

}  // namespace ablate
