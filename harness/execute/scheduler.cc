#include "harness/execute/scheduler.h"

#include <unistd.h>

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "harness/execute/run_files.h"
#include "harness/plan/ids.h"
#include "harness/trainer/trainer.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

constexpr double kStepsInAnEvaluationBatch = 10;

Outcome OutcomeOf(const RunRecord& record, const TaskInfo& task) {
  return {.status = record.status,
          .score = ScoreOf(record, task.metric).value_or(0),
          .loss = record.curve.empty() ? 0 : record.curve.back().validation_loss,
          .seconds = record.training_seconds + record.evaluation_seconds};
}

}  // namespace

std::optional<double> ScoreOf(const RunRecord& record, const std::string& metric) {
  const auto& metrics = (record.test.metrics.empty() ? record.validation : record.test).metrics;
  return metrics.contains(metric) ? std::optional(metrics.at(metric)) : std::nullopt;
}

Decision Scheduler::Decide() {
  return policy_.Next([this](const RunRequest& run) { return Lookup(run); });
}

absl::Status Scheduler::Train(Executor& executor,
                              const std::function<void(const Decision&)>& on_decision) {
  while (true) {
    const Decision decision = Decide();
    on_decision(decision);
    if (decision.next.empty() && under_way_.empty()) return absl::OkStatus();
    for (const RunRequest& run : decision.next) {
      if (under_way_.insert(run.id).second) Start(run, executor);
    }
    if (under_way_.empty()) continue;
    ABSL_RETURN_IF_ERROR(executor.Wait());
  }
}

std::optional<Outcome> Scheduler::Lookup(const RunRequest& run) {
  if (const auto known = outcomes_.find(run.id); known != outcomes_.end()) return known->second;
  if (under_way_.contains(run.id)) return std::nullopt;
  const absl::StatusOr<RunRecord> record = LoadCurrentRecord(options_, run.id);
  if (!record.ok() && !absl::IsNotFound(record.status()) && damaged_.insert(run.id).second) {
    listener_.Say(
        absl::StrCat("warning: ", record.status().message(), "; its run counts as missing"));
  }
  if (!record.ok() || record->status == RunStatus::kFailed) return std::nullopt;
  Outcome& outcome = outcomes_[run.id] = OutcomeOf(*record, run.row().task->info);
  outcome.has_weights =
      run.keep_weights && access(options_.store().WeightsPath(run.id).c_str(), F_OK) == 0;
  return outcome;
}

void Scheduler::Start(const RunRequest& run, Executor& executor) {
  TrainingJob training = {
      .steps = run.setting.candidate->steps,
      .scores_validation = run.purpose == Purpose::kTuning && run.row().task->info.has_validation,
      .keep_weights = run.keep_weights,
      .pretraining_id = run.pretraining_id,
      .record = BlankRecord(run.setting, run.seed, run.pretraining_id)};
  if (options_.forced_at != 0) training.record.configuration.Set(kForcedKey, options_.forced_at);
  const auto fail = [this, run, blank = training.record](RunStatus status, std::string_view cause) {
    Finish(run, SaveFailure(options_, blank, status, cause));
  };
  if (!run.row().failure.empty()) return fail(RunStatus::kFailed, run.row().failure);
  if (const RunStatus source =
          run.pretraining_id.empty() ? RunStatus::kOk : outcomes_.at(run.pretraining_id).status;
      source != RunStatus::kOk) {
    return fail(source,
                absl::StrCat("its pre-training ", kRunStatusNames[static_cast<size_t>(source)]));
  }

  WorkerJob job =
      JobFor(study_, options_, "train", *run.setting.candidate, kStepsInAnEvaluationBatch);
  job.request.Set("job", Encode(training));
  job.limits.total_seconds = study_.suite.timeout_seconds;
  job.on_heartbeat = [this, run](const Json& news) {
    listener_.OnProgress(run, news["share"].number().value_or(0), news["loss"].number());
  };
  job.on_done = [this, run, fail](const absl::StatusOr<Json>& answer) {
    const absl::StatusOr<RunRecord> record = LoadCurrentRecord(options_, run.id);
    // A result stands even if its worker was lost just afterwards.
    if (record.ok() && (answer.ok() || IsFinished(options_, run.id, run.keep_weights)))
      return Finish(run, *record);
    fail(RunStatus::kFailed, (answer.ok() ? record.status() : answer.status()).message());
  };
  executor.Submit(std::move(job));
}

void Scheduler::Finish(const RunRequest& run, const RunRecord& record) {
  under_way_.erase(run.id);
  (outcomes_[run.id] = OutcomeOf(record, run.row().task->info)).has_weights = run.keep_weights;
  listener_.OnRecord(run, record);
}

}  // namespace ablate
