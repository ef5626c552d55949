#include "harness/execute/sweep.h"

#include <malloc.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "base/process/folder_locks.h"
#include "base/process/signals.h"
#include "harness/execute/plan_file.h"
#include "harness/execute/preflight.h"
#include "harness/execute/serve.h"
#include "harness/execute/step_timing.h"
#include "harness/plan/budget.h"
#include "results/document/wording.h"
#include "results/report/publish.h"
#include "results/store/tensorboard.h"

namespace ablate {
namespace {

constexpr double kReplanSeconds = 10;
constexpr double kMaxShareForTiming = 0.1;  // of `--time`

// A suite's name is the user's text, and must not lead out of runs/.
std::string DefaultFolder(std::string name) {
  std::ranges::replace_if(name, [](char c) { return c == '/' || absl::ascii_iscntrl(c); }, '_');
  return absl::StrCat("runs/", name.empty() || name.front() == '.' ? "_" : "", name);
}

absl::Status Prepare(Sweep& sweep, Executor& executor) {
  ABSL_RETURN_IF_ERROR(CheckModels(sweep));
  if (AssignSteps(sweep.study, sweep.store()).empty()) return absl::OkStatus();
  ABSL_RETURN_IF_ERROR(executor.Measure(Timing::kBudgets));
  for (const Candidate* untimed : AssignSteps(sweep.study, sweep.store())) {
    Cell& cell = sweep.study.cells[untimed->cell->index];
    if (sweep.scheduler.policy().Covers(cell)) cell.failure = "its step could not be timed";
  }
  sweep.study.PassOnTroubles();
  AssignSteps(sweep.study, sweep.store());
  return absl::OkStatus();
}

absl::Status Train(Sweep& sweep, Executor& executor) {
  WorkerPool& pool = sweep.workers->pool();
  const absl::Duration for_timing =
      absl::Seconds(sweep.options.stop_at == 0 ? 0 : TimingSeconds(sweep));
  pool.set_deadline(
      sweep.options.deadline() -
      std::min(for_timing, kMaxShareForTiming * (sweep.options.deadline() - absl::Now())));
  std::optional<Stopwatch> since_plan;
  const absl::Status status = sweep.scheduler.Train(executor, [&](const Decision& decision) {
    if (!since_plan) sweep.listener.Say(sweep.Summary(decision));
    sweep.listener.OnDecision(sweep.study, decision, pool.options().workers);
    if (decision.next.empty() || (since_plan && since_plan->seconds() < kReplanSeconds)) return;
    SavePlan(sweep, decision)
        .IgnoreError();  // for `report` meanwhile; the last save tells of a fault
    since_plan.emplace();
  });
  pool.set_deadline(sweep.options.deadline());
  return status;
}

absl::Status Troubles(Sweep& sweep, const Decision& decision) {
  const int64_t invalid = std::ranges::count_if(sweep.study.cells, [&](const Cell& cell) {
    return sweep.scheduler.policy().Covers(cell) &&
           (cell.status == CellStatus::kInvalid || decision.cells[cell.index].invalid);
  });
  std::vector<std::string> troubles;
  if (invalid > 0) troubles.push_back(Counted(invalid, "model") + " failed the checks");
  if (const int64_t failed = decision.Total(&CellState::failed); failed > 0) {
    troubles.push_back(Counted(failed, "run") + " failed, which the same command tries again");
  }
  return troubles.empty() ? absl::OkStatus() : absl::AbortedError(absl::StrJoin(troubles, "; "));
}

absl::Status Publish(Sweep& sweep, const Decision& decision) {
  const FolderLocks locks(sweep.options.out);  // lest it report another sweep's plan
  while (!locks.Claim("report")) {
    if (Interrupted()) return InterruptedError();
    absl::SleepFor(absl::Milliseconds(50));
  }
  ABSL_RETURN_IF_ERROR(SavePlan(sweep, decision));
  if (sweep.options.tensorboard) AddMissingEventFiles(sweep.store());
  return PublishReport(sweep.options.out);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Sweep>> Sweep::Open(SweepOptions options, SweepListener& listener) {
  ABSL_ASSIGN_OR_RETURN(Suite suite, options.suite.Load());
  if (suite.external == options.program.empty()) {
    return absl::InvalidArgumentError(
        suite.external ? "an external task needs your trainer's command, as in: -- python train.py "
                         "{settings} --seed={seed}"
                       : "a command after -- needs a suite whose tasks have `kind: external`");
  }
  if (suite.external) options.check = options.scope.keep_weights = false;
  if (options.out.empty()) options.out = DefaultFolder(suite.name);
  auto sweep = std::make_unique<Sweep>(std::move(options), std::move(suite), listener);
  ABSL_RETURN_IF_ERROR(MakeTrainer(sweep->study, sweep->options)->InspectTasks());
  malloc_trim(0);  // the workers need the room
  DeferInterrupts();
  SurviveClosedPipes();
  sweep->workers =
      std::make_unique<Workers>(sweep->options, Greeting(sweep->study, sweep->options), listener);
  ABSL_RETURN_IF_ERROR(RefuseOversized(*sweep));  // for its data alone
  ABSL_RETURN_IF_ERROR(DescribeModels(*sweep));
  ABSL_RETURN_IF_ERROR(AdoptScreen(*sweep));
  AssignSteps(sweep->study, sweep->store());
  for (const StudyTask& task : sweep->study.tasks) {
    for (const std::string& note : task.info.notes)
      listener.Say(absl::StrCat("note: ", task.written->name, ": ", note));
  }
  if (sweep->options.scope.shards > 1 && sweep->CoveredCells().empty()) {
    listener.Say(
        "warning: this shard is empty. Runs that depend on each other stay together, and with "
        "rounds that is a whole table.");
  }
  return sweep;
}

std::vector<Cell*> Sweep::CoveredCells() {
  std::vector<Cell*> covered;
  for (Cell& cell : study.cells) {
    if (cell.trainable() && scheduler.policy().Covers(cell)) covered.push_back(&cell);
  }
  return covered;
}

std::string Sweep::Summary(const Decision& decision) const {
  const int64_t remaining = decision.Total(&CellState::remaining);
  return absl::StrCat(study.suite.name, ": ", Counted(remaining, "run"), " to train, ",
                      decision.Total(&CellState::done), " stored.",
                      decision.Total(&CellState::likely_more) > 0
                          ? " Rows that they leave unsettled get more."
                          : "");
}

absl::Status Sweep::Run(Executor& executor) {
  ABSL_RETURN_IF_ERROR(RefuseOversized(*this));
  if (std::error_code error; std::filesystem::create_directories(options.out, error), error) {
    return absl::ErrnoToStatus(error.value(),
                               absl::StrCat("cannot create the folder ", options.out));
  }
  workers->pool().set_deadline(options.deadline());
  absl::Status status = Prepare(*this, executor);
  if (status.ok()) status = Train(*this, executor);
  const Decision decision = scheduler.Decide();
  const bool out_of_time = absl::IsDeadlineExceeded(status);
  if (out_of_time) status = absl::OkStatus();
  listener.OnDecision(study, decision, workers->pool().options().workers);
  listener.OnStop(out_of_time);
  if (status.ok() && absl::Now() < options.deadline()) status = executor.Measure(Timing::kSteps);
  // Aborted means that the runs were taken away, which leaves a table all the same.
  if (!status.ok() && !absl::IsDeadlineExceeded(status) && !absl::IsAborted(status)) {
    SavePlan(*this, decision).IgnoreError();
    return status;
  }
  ABSL_RETURN_IF_ERROR(Publish(*this, decision));
  return absl::IsAborted(status) ? status : Troubles(*this, decision);
}

absl::Status LocalExecutor::Measure(Timing timing) {
  return timing == Timing::kBudgets ? MeasureBudgets(sweep_) : MeasureStepTimes(sweep_);
}

}  // namespace ablate
