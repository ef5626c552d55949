#include "harness/sweep/sweep.h"

#include <malloc.h>

#include <filesystem>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "base/process/folder_locks.h"
#include "base/process/signals.h"
#include "base/process/stopwatch.h"
#include "harness/plan/budget.h"
#include "harness/sweep/forecast.h"
#include "harness/sweep/preflight.h"
#include "harness/sweep/step_timing.h"
#include "results/document/wording.h"
#include "results/report/publish.h"
#include "results/store/tensorboard.h"

namespace ablate {
namespace {

constexpr double kReplanSeconds = 10;
constexpr double kMaxShareForTiming = 0.1;  // of `--time`

// `precision: auto` stays what it was when the folder's study began.
void KeepPrecision(SweepOptions& options) {
  std::string& precision = options.suite.overrides.auto_precision;
  const absl::StatusOr<Suite> suite =
      precision.empty() ? absl::NotFoundError("") : options.suite.Load();
  if (!suite.ok() || options.forced_at != 0) return;
  const auto plan =
      ResultStore(options.out.empty() ? DefaultFolder(suite->name) : options.out).LoadPlan();
  if (const std::string* stored = plan.ok() ? plan->request["auto_precision"].string() : nullptr)
    precision = *stored;
}

absl::Status Troubles(const Study& study, const Decision& decision) {
  const int64_t invalid = std::ranges::count_if(study.rows, [&](const Row& row) {
    return row.in_scope && (row.status == PlanStatus::kInvalid || decision.rows[row.index].invalid);
  });
  std::vector<std::string> troubles;
  if (invalid > 0) troubles.push_back(Counted(invalid, "model") + " failed the checks");
  if (const int64_t failed = decision.Total(&RowState::failed); failed > 0) {
    troubles.push_back(Counted(failed, "run") + " failed, which the same command tries again");
  }
  return troubles.empty() ? absl::OkStatus() : absl::AbortedError(absl::StrJoin(troubles, "; "));
}

}  // namespace

// A suite's name is the user's text, and must not lead out of runs/.
std::string DefaultFolder(std::string name) {
  std::ranges::replace_if(name, [](char c) { return c == '/' || absl::ascii_iscntrl(c); }, '_');
  return absl::StrCat("runs/", name.empty() || name.front() == '.' ? "_" : "", name);
}

absl::Status CheckProgram(const Study& study, const std::vector<std::string>& program) {
  if (study.trainer.needs_command != program.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      program.empty() ? "an external task needs your trainer's command, as in: -- python train.py "
                        "{settings} --seed={seed}"
                      : "a command after -- needs a suite whose tasks have `kind: external`");
}

Sweep::Sweep(SweepOptions options, std::unique_ptr<Study> study, SweepListener& listener)
    : options_(std::move(options)),
      study_(std::move(study)),
      listener_(listener),
      plan_(*study_, options_, listener) {}

absl::StatusOr<std::unique_ptr<Sweep>> Sweep::Open(SweepOptions options, SweepListener& listener) {
  ABSL_RETURN_IF_ERROR(RunCache::Limit().status());
  KeepPrecision(options);
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Study> study, PlanStudy(options.suite.Load()));
  ABSL_RETURN_IF_ERROR(CheckProgram(*study, options.program));
  if (!study->trainer.keeps_models) options.check = options.scope.keep_weights = false;
  if (options.out.empty()) options.out = DefaultFolder(study->suite.name);
  std::unique_ptr<Sweep> sweep(new Sweep(std::move(options), std::move(study), listener));
  ABSL_RETURN_IF_ERROR(sweep->Describe());
  return sweep;
}

absl::Status Sweep::Describe() {
  ABSL_RETURN_IF_ERROR(plan_.Read(options_.scope));

  const TrainerKind& trainer = TrainerOf(study_->suite);
  ABSL_RETURN_IF_ERROR(trainer.make(*study_, options_)->InspectTasks());
  malloc_trim(0);  // the workers need the room
  if (options_.jobs == 0) options_.jobs = study_->jobs;
  scheduler_.emplace(*study_, options_, listener_);
  for (Row& row : study_->rows) row.in_scope = scheduler_->policy().Covers(row);

  DeferInterrupts();
  SurviveClosedPipes();
  workers_.emplace(options_, trainer, Greeting(*study_, options_), listener_);
  ABSL_RETURN_IF_ERROR(RefuseOversized(*study_, *workers_));  // for its data alone
  ABSL_RETURN_IF_ERROR(DescribeModels(*study_, *workers_));
  ABSL_RETURN_IF_ERROR(plan_.AdoptScreen());
  plan_.CountAttempts();
  AssignSteps(*study_, options_.store());

  for (const StudyTask& task : study_->tasks) {
    for (const Note& note : task.info.notes)
      listener_.Say(absl::StrCat("note: ", task.written->name, ": ", note.text));
  }
  if (std::ranges::any_of(study_->rows, [](const Row& row) {
        return row.tuned() && row.split_use == SplitUse::kNone;
      })) {
    listener_.Say(
        "warning: your trainer does not read ABLATE_SPLIT, so tuning will see its test data, and a "
        "difference that rests on one setting will get no verdict.");
  }
  if (options_.scope.shards > 1 && study_->RowsToTrain().empty()) {
    listener_.Say(
        "warning: this shard is empty. Runs that depend on each other stay together, and with "
        "rounds that is a whole table.");
  }
  return absl::OkStatus();
}

absl::Status Sweep::CheckOnce() {
  return std::exchange(checked_, true) ? absl::OkStatus() : CheckModels(*study_, *workers_);
}

absl::Status Sweep::Prepare(Executor& executor) {
  ABSL_RETURN_IF_ERROR(CheckOnce());
  if (AssignSteps(*study_, options_.store()).empty()) return absl::OkStatus();
  ABSL_RETURN_IF_ERROR(executor.Measure(Timing::kBudgets));
  for (const Candidate* untimed : AssignSteps(*study_, options_.store())) {
    if (untimed->row->in_scope)
      study_->rows[untimed->row->index].failure = "its step could not be timed";
  }
  study_->PassOnTroubles();
  AssignSteps(*study_, options_.store());
  return absl::OkStatus();
}

absl::Status Sweep::Train(Executor& executor) {
  WorkerPool& pool = workers_->pool();
  const absl::Duration for_timing = absl::Seconds(
      options_.stop_at == 0 ? 0 : StepTimer(*study_, *workers_).Seconds(scheduler_->Decide()));
  pool.set_deadline(options_.deadline() -
                    std::min(for_timing, kMaxShareForTiming * (options_.deadline() - absl::Now())));
  std::optional<Stopwatch> since_plan;
  const absl::Status status = scheduler_->Train(executor, [&](const Decision& decision) {
    if (!since_plan) listener_.Say(SummaryOf(*study_, decision));
    listener_.OnDecision(*study_, decision, pool.options().workers);
    if (decision.next.empty() || (since_plan && since_plan->seconds() < kReplanSeconds)) return;
    // For `report` meanwhile. The last save tells of a fault.
    plan_.Save(decision).IgnoreError();
    since_plan.emplace();
  });
  pool.set_deadline(options_.deadline());
  return status;
}

absl::Status Sweep::Publish(const Decision& decision) {
  const FolderLocks locks(options_.out);  // lest it report another sweep's plan
  while (!locks.Claim("report")) {
    if (Interrupted()) return InterruptedError();
    absl::SleepFor(absl::Milliseconds(50));
  }
  ABSL_RETURN_IF_ERROR(plan_.Save(decision));
  if (options_.tensorboard) AddMissingEventFiles(options_.store());
  return PublishReport(options_.out);
}

absl::Status Sweep::Run(Executor& executor) {
  ABSL_RETURN_IF_ERROR(RefuseOversized(*study_, *workers_));
  ABSL_RETURN_IF_ERROR(CheckReportFolder(options_.out));
  if (std::error_code error; std::filesystem::create_directories(options_.out, error), error) {
    return absl::ErrnoToStatus(error.value(),
                               absl::StrCat("cannot create the folder ", options_.out));
  }
  workers_->pool().set_deadline(options_.deadline());
  absl::Status status = Prepare(executor);
  if (status.ok()) status = Train(executor);
  const Decision decision = scheduler_->Decide();
  const bool out_of_time = absl::IsDeadlineExceeded(status);
  if (out_of_time) status = absl::OkStatus();
  listener_.OnDecision(*study_, decision, workers_->pool().options().workers);
  listener_.OnStop(out_of_time);
  if (status.ok() && absl::Now() < options_.deadline()) status = executor.Measure(Timing::kSteps);

  // Aborted means that the runs were taken away, which leaves a table all the same.
  if (!status.ok() && !absl::IsDeadlineExceeded(status) && !absl::IsAborted(status)) {
    plan_.Save(decision).IgnoreError();
    return status;
  }
  ABSL_RETURN_IF_ERROR(Publish(decision));
  return absl::IsAborted(status) ? status : Troubles(*study_, decision);
}

absl::StatusOr<RowState> Sweep::TrainOnly(const Row& row, std::vector<int64_t> seeds,
                                          const PlanRow& like, Executor& executor) {
  ABSL_RETURN_IF_ERROR(RefuseOversized(*study_, *workers_));
  ABSL_RETURN_IF_ERROR(Prepare(executor));
  if (std::optional<Setting> chosen = row.tuned() ? ChosenSetting(row, like) : std::nullopt) {
    const std::vector<double>& rates = chosen->candidate->config->learning_rates;
    if (!row.tunes_rate()) chosen->learning_rate = rates.front();
    study_->rows[row.index].fixed = chosen;
  }
  options_.scope.seeds = std::move(seeds);
  Scheduler scheduler(*study_, options_, listener_);
  const absl::Status status = scheduler.Train(executor, [&](const Decision& decision) {
    listener_.OnDecision(*study_, decision, workers_->pool().options().workers);
  });
  listener_.OnStop(false);
  ABSL_RETURN_IF_ERROR(status);
  return scheduler.Decide().rows[row.index];
}

absl::Status Sweep::DryRun() { return PrintForecast(*study_, *workers_, *scheduler_); }

bool Sweep::HasStepTimes() {
  return StepTimer(*study_, *workers_)
      .Untimed(scheduler_->Decide(), /*on_any_machine=*/true)
      .empty();
}

absl::Status Sweep::MeasureHere(Timing timing) {
  ABSL_RETURN_IF_ERROR(CheckOnce());
  const StepTimer timer(*study_, *workers_);
  return timing == Timing::kBudgets ? timer.MeasureBudgets()
                                    : timer.MeasureSteps(scheduler_->Decide());
}

}  // namespace ablate
