#include "harness/execute/scheduler.h"

#include <unistd.h>

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "harness/execute/run_files.h"
#include "harness/plan/ids.h"
#include "harness/trainer/trainer.h"
#include "results/document/wording.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

constexpr double kStepsInAnEvaluationBatch = 10;

Outcome OutcomeOf(const RunRecord& record, const TaskInfo& task) {
  return {.status = record.status,
          .score = ScoreOf(record, task.metric).value_or(0),
          .loss = record.curve.empty() ? 0 : record.curve.back().validation_loss,
          .seconds = record.training_seconds + record.evaluation_seconds,
          .steps = record.steps,
          .gave_up = record.status == RunStatus::kFailed &&
                     record.message.starts_with("the command exited")};
}

}  // namespace

std::optional<double> ScoreOf(const RunRecord& record, const std::string& metric) {
  const auto& metrics = (record.test.metrics.empty() ? record.validation : record.test).metrics;
  return metrics.contains(metric) ? std::optional(metrics.at(metric)) : std::nullopt;
}

Scheduler::Scheduler(const Study& study, const SweepOptions& options, SweepListener& listener)
    : study_(study), options_(options), listener_(listener), policy_(study, options.scope) {
  if (TrainerOf(study.suite).is_repeatable) cache_.emplace();
}

Decision Scheduler::Decide() {
  return policy_.Next([this](const RunRequest& run) { return Lookup(run); });
}

absl::Status Scheduler::Train(Executor& executor,
                              const std::function<void(const Decision&)>& on_decision) {
  if (cache_) cache_->Trim();
  for (const RunRequest& run : Decide().cut_short) {
    ABSL_RETURN_IF_ERROR(options_.store().RetireRecord(run.id));
    outcomes_.erase(run.id);
  }
  while (true) {
    const Decision decision = Decide();
    ABSL_RETURN_IF_ERROR(Correct(decision));
    if (!decision.hopeless.empty()) continue;
    on_decision(decision);
    if (decision.next.empty() && under_way_.empty()) break;
    for (const RunRequest& run : decision.next) {
      if (under_way_.insert(run.id).second) Start(run, executor);
    }
    if (under_way_.empty()) continue;
    ABSL_RETURN_IF_ERROR(executor.Wait());
  }
  TellOfRecalledRuns();
  return absl::OkStatus();
}

void Scheduler::TellOfRecalledRuns() {
  if (recalled_runs_ == 0) return;
  listener_.Say(absl::StrCat(Counted(recalled_runs_, "run"),
                             " came from the cache that your studies share."));
  if (confirmed_elsewhere_.empty()) return;
  listener_.Say(absl::StrCat("warning: another study has already tested ",
                             absl::StrJoin(confirmed_elsewhere_, ", "),
                             " on these seeds, so count the two confirmations as one."));
}

// Brings the folder in line with what `decision` rests on.
absl::Status Scheduler::Correct(const Decision& decision) {
  for (const RunRecord& record : std::exchange(recalled_, {}))
    ABSL_RETURN_IF_ERROR(options_.store().SaveRecord(record));
  for (const RunRequest& run : decision.hopeless) {
    ABSL_ASSIGN_OR_RETURN(RunRecord record, options_.store().LoadRecord(run.id));
    record.status = RunStatus::kDiverged;
    ABSL_RETURN_IF_ERROR(options_.store().SaveRecord(record));
    outcomes_[run.id] = OutcomeOf(record, run.row().task->info);
  }
  return absl::OkStatus();
}

// The cache has no weights. A record takes this study's names.
std::optional<RunRecord> Scheduler::Recall(const RunRequest& run) {
  if (!cache_ || options_.forced_at != 0 || run.keep_weights) return std::nullopt;
  std::optional<RunRecord> record = cache_->Find(run.id);
  if (!record) return std::nullopt;
  record->task = run.row().task->written->name;
  record->size = run.row().size;
  record->variant = run.row().variant->name;
  ++recalled_runs_;
  if (run.purpose == Purpose::kConfirming && !run.row().is_baseline())
    confirmed_elsewhere_.insert(record->variant);
  return recalled_.emplace_back(*std::move(record));
}

std::optional<Outcome> Scheduler::Lookup(const RunRequest& run) {
  if (const auto known = outcomes_.find(run.id); known != outcomes_.end()) return known->second;
  if (under_way_.contains(run.id)) return std::nullopt;
  absl::StatusOr<RunRecord> record = LoadCurrentRecord(options_, run.id);
  if (!record.ok() && !absl::IsNotFound(record.status()) && damaged_.insert(run.id).second) {
    listener_.Say(
        absl::StrCat("warning: ", record.status().message(), "; its run counts as missing"));
  }
  if (!record.ok() || record->status == RunStatus::kFailed) {
    std::optional<RunRecord> cached = Recall(run);
    if (!cached) return std::nullopt;
    record = *std::move(cached);
  }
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
  training.record.id = run.id;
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
  if (cache_) cache_->Add(record);
  (outcomes_[run.id] = OutcomeOf(record, run.row().task->info)).has_weights = run.keep_weights;
  listener_.OnRecord(run, record);
}

}  // namespace ablate
