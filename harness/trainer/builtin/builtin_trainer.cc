#include "harness/trainer/builtin/builtin_trainer.h"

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
#include "harness/check/trained.h"
#include "harness/provenance/provenance.h"
#include "harness/run/pace.h"
#include "harness/trainer/builtin/identity.h"
#include "harness/trainer/builtin/sizing.h"
#include "harness/training/cost.h"
#include "harness/training/model_optimizer.h"
#include "harness/variant/horizons.h"

namespace ablate {
namespace {

// Batches differ in length, so costs are taken over several.
constexpr int64_t kBatchesForCost = 16;
constexpr int64_t kBatchesForTiming = 4;
constexpr int64_t kMaxRowsForCost = 1 << 14;

absl::Status CheckUses(const Row& row, const Task& task) {
  const SuiteTask& written = *row.task->written;
  for (const Candidate& candidate : row.candidates) {
    ABSL_RETURN_IF_ERROR(
        CheckSetSize(candidate.config->training.examples, task, written.options.values()));
    if (candidate.config->training.score_at == ScoreAt::kBest &&
        (!task.info().has_validation || task.CurveBatches().empty())) {
      return written.options.values().Error(
          absl::StrCat("task '", written.name,
                       "' has no validation loss by which to choose the best step; give it a "
                       "validation split, or `score_at: last`"));
    }
  }
  for (const auto& [kind, options] : written.probes) {
    if (kind->check == nullptr || !row.is_baseline()) continue;
    ABSL_RETURN_IF_ERROR(kind->check(options, task));
  }
  if (!row.tuned() || task.info().has_validation) return absl::OkStatus();
  return written.options.values().Error(
      absl::StrCat("task '", written.name,
                   "' has no validation split to tune on; give it one, or a single learning_rate"));
}

const bool kRegistered = RegisterTrainer(
    {.name = "builtin",
     .can = Capabilities::All(),
     .in_process = true,
     .is_repeatable = true,
     .engine = [] { return SourceHash("engine"); },
     .resolve = [](Suite suite) { return ResolveSuite(std::move(suite)); },
     .make = [](Study& study, const TrainerOptions& options) -> std::unique_ptr<Trainer> {
       return std::make_unique<BuiltInTrainer>(study, options);
     }});

}  // namespace

absl::Status BuiltInTrainer::InspectTasks() {
  const int64_t bytes_before = PrivateBytes(getpid());
  const Stopwatch stopwatch;
  for (const Row& row : study_.rows) {
    ABSL_ASSIGN_OR_RETURN(const Task* const task, tasks_.Get(*row.task));
    study_.tasks[row.task->index].info = task->info();
    ABSL_RETURN_IF_ERROR(CheckUses(row, *task));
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
  spec.backend = BackendOf(candidate);
  return spec;
}

Batch BuiltInTrainer::BatchForLeaks(const Candidate&, const Task& task, const Model&) const {
  return SampleBatches(task, 2, 1).front();
}

absl::StatusOr<ModelSummary> BuiltInTrainer::Describe(const Candidate& candidate) {
  ABSL_ASSIGN_OR_RETURN(const SizedModel sized, SizeModel(study_, candidate));
  ABSL_ASSIGN_OR_RETURN(const RunSpec spec, Spec(candidate));
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Model> model, Model::Build(spec.model, spec.shape));
  ModelSummary summary = {.position_tables = model->has_position_tables(), .notes = sized.notes};
  Identify(*candidate.row->task, spec, *model, summary);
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
  if (!study_.suite.outlook) return summary;
  TaskShape doubled = spec.shape;
  doubled.vocabulary *= 2;
  if (const auto larger = Model::Build(spec.model, doubled); larger.ok())
    summary.table_parameters = (*larger)->parameters().count() - model->parameters().count();
  return summary;
}

absl::StatusOr<RunRecord> BuiltInTrainer::Train(const Candidate& candidate, TrainingJob job,
                                                const RunHooks& hooks) {
  ABSL_ASSIGN_OR_RETURN(RunSpec spec, Spec(candidate));
  spec.training = TrainingOfRun(*candidate.config, job.steps);
  spec.training.learning_rate = job.record.learning_rate;
  spec.seed = job.record.seed;
  spec.check = [&](const Model& model) {
    return FindTrainedLeak(model, BatchForLeaks(candidate, *spec.task, model));
  };
  spec.split = job.scores_validation ? Split::kValidation : Split::kTest;
  job.record.configuration.Set("training", ToJson(spec.training));
  const ResultStore store = options_.store();
  spec.checkpoint = store.CheckpointFolder(job.record.id) + "/state.safetensors";
  if (job.keep_weights) spec.final_weights = store.WeightsPath(job.record.id);
  if (!job.pretraining_id.empty()) spec.initial_weights = store.WeightsPath(job.pretraining_id);
  absl::StatusOr<RunRecord> result = ExecuteRun(spec, std::move(job.record), hooks);
  if (!absl::IsDataLoss(result.status())) return result;
  unlink(spec.initial_weights.c_str());
  return absl::DataLossError(
      absl::StrCat(result.status().message(), "; the next command will train it again"));
}

absl::StatusOr<CheckResult> BuiltInTrainer::Check(const Candidate& candidate, bool with_baseline) {
  ABSL_ASSIGN_OR_RETURN(const SizedModel own, SizeModel(study_, candidate));
  ABSL_ASSIGN_OR_RETURN(const SizedModel baseline,
                        with_baseline ? SizeModel(study_, candidate.row->baseline->first()) : own);
  const CheckReport report =
      CheckModel(own.model, own.shape, with_baseline ? &baseline.model : nullptr);
  return CheckResult{report.failures, report.notes};
}

absl::StatusOr<Pace> BuiltInTrainer::MeasureRun(const Candidate& candidate, double flops_per_step) {
  ABSL_ASSIGN_OR_RETURN(const RunSpec spec, Spec(candidate));
  return MeasurePace(spec, flops_per_step);
}

absl::StatusOr<StepCase> BuiltInTrainer::CaseToTime(const Candidate& candidate) {
  ABSL_ASSIGN_OR_RETURN(const RunSpec spec, Spec(candidate));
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
  return StepCase{.model = spec.model,
                  .shape = spec.shape,
                  .training = spec.training,
                  .batches = std::move(batches)};
}

absl::StatusOr<std::vector<std::vector<double>>> BuiltInTrainer::TimeSteps(
    const std::vector<const Candidate*>& candidates, int threads) {
  std::vector<StepCase> cases;
  for (const Candidate* candidate : candidates) {
    ABSL_ASSIGN_OR_RETURN(cases.emplace_back(), CaseToTime(*candidate));
    cases.back().name = absl::StrCat(cases.size() - 1);
  }
  return MeasureStepMs(cases, threads);
}

}  // namespace ablate
