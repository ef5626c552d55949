#include "harness/sweep/sweep.h"

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "harness/run/stopwatch.h"
#include "harness/sweep/earlier_plan.h"
#include "harness/sweep/folder_locks.h"
#include "harness/sweep/interrupt.h"
#include "harness/sweep/step_times.h"
#include "harness/sweep/survey.h"
#include "harness/sweep/training.h"
#include "results/document/wording.h"
#include "results/report/publish.h"
#include "results/store/store.h"

namespace ablate {
namespace {

constexpr double kReplanSeconds = 10;

// A suite's name is the user's text, and must not lead out of runs/.
std::string DefaultFolder(std::string name) {
  std::ranges::replace_if(name, [](char c) { return c == '/' || absl::ascii_iscntrl(c); }, '_');
  return absl::StrCat("runs/", name.empty() || name.front() == '.' ? "_" : "", name);
}

std::vector<size_t> AllRows(const Grid& grid) {
  std::vector<size_t> rows(grid.rows());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

std::vector<PlanRun> RunsOfSeeds(Agenda& agenda, size_t row, int64_t first, int64_t count) {
  std::vector<PlanRun> runs;
  for (int64_t seed = first; seed < first + count; ++seed) {
    if (std::optional<PlanRun> run = agenda.RunOfSeed(row, seed)) runs.push_back(*std::move(run));
  }
  return runs;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Sweep>> Sweep::Open(SweepRequest request, std::optional<Goal> only) {
  ABSL_ASSIGN_OR_RETURN(Study opened, Study::Open(std::move(request)));
  auto sweep = std::make_unique<Sweep>(std::move(opened));
  Study& study = sweep->study_;
  if (study.request.out.empty()) study.request.out = DefaultFolder(study.grid.suite().name);
  if (only) {
    sweep->goals_ = {*only};
  } else {
    ABSL_ASSIGN_OR_RETURN(sweep->goals_, ListGoals(study.grid, study.request));
  }
  sweep->rows_ = RowsOf(study.grid, sweep->goals_);

  const bool confirms = !study.request.confirmation.variants.empty();
  const std::vector<size_t> known =
      only || confirms ? WithBaselines(study.grid, sweep->rows_) : AllRows(study.grid);
  ABSL_RETURN_IF_ERROR(study.InspectTasks(known));
  DeferInterrupts();
  sweep->crew_ = std::make_unique<Crew>(study, sweep->progress_);
  ABSL_RETURN_IF_ERROR(DescribeRows(known, study, *sweep->crew_));
  if (confirms && !only) {
    ABSL_RETURN_IF_ERROR(sweep->AdoptScreen());
  }
  AssignSteps(known, study);
  return sweep;
}

// Fresh seeds confirm a screen only if they train the very same models on the same data.
absl::Status Sweep::AdoptScreen() {
  ABSL_ASSIGN_OR_RETURN(screen_, ResultStore(study_.request.out).LoadPlan());
  for (const size_t row : rows_) {
    ABSL_RETURN_IF_ERROR(RefuseIfChanged(study_, row, *screen_));
    PlanCell& cell = study_.rows[row].cell;
    const PlanCell* const screened = FindSameCell(*screen_, cell);
    cell.status = screened->status;
    cell.reason = screened->reason;
  }
  return absl::OkStatus();
}

absl::Status Sweep::CreateFolder() const {
  std::error_code error;
  std::filesystem::create_directories(study_.request.out, error);
  if (!error) return absl::OkStatus();
  return absl::ErrnoToStatus(error.value(),
                             absl::StrCat("cannot create the folder ", study_.request.out));
}

absl::Status Sweep::Prepare() {
  ABSL_RETURN_IF_ERROR(RefuseOversized(rows_, study_, *crew_));
  ABSL_RETURN_IF_ERROR(CreateFolder());
  ABSL_RETURN_IF_ERROR(CheckRows(rows_, study_, *crew_, progress_));
  return MeasureAndAssignSteps(rows_, study_, *crew_, progress_);
}

std::string Sweep::Summary(const Agenda& agenda) const {
  int64_t left = 0;
  int64_t stored = 0;
  for (const size_t row : rows_) {
    left += agenda.RunsLeft(row);
    stored += agenda.RunsDone(row);
  }
  return absl::StrCat(study_.grid.suite().name, ": ", Counted(left, "run"), " to train, ", stored,
                      " stored.");
}

void Sweep::TellOfData() {
  const Suite& suite = study_.grid.suite();
  for (size_t task = 0; task < suite.tasks.size(); ++task) {
    for (const std::string& note : study_.tasks[task].notes) {
      progress_.Say(absl::StrCat("note: ", suite.tasks[task].name, ": ", note));
    }
  }
}

void Sweep::Announce(const Agenda& agenda) {
  TellOfData();
  for (const size_t row : rows_) {
    const PlanCell& cell = study_.rows[row].cell;
    if (cell.status == CellStatus::kInvalid) {
      progress_.Say(absl::StrCat(study_.grid.Name(row), " is invalid: ", cell.reason));
    }
  }
  progress_.Say(Summary(agenda));
}

StoredPlan Sweep::Plan(Agenda& agenda) const {
  if (screen_) {
    StoredPlan plan = *screen_;
    for (const size_t row : rows_) {
      std::vector<PlanRun> runs =
          RunsOfSeeds(agenda, row, kFirstConfirmationSeed, study_.request.confirmation.seeds);
      // The baseline may need more seeds for variants that were confirmed earlier.
      std::vector<PlanRun>& listed = FindSameCell(plan, study_.rows[row].cell)->confirmation;
      if (runs.size() >= listed.size()) listed = std::move(runs);
    }
    return plan;
  }
  StoredPlan plan = study_.OutlinePlan();
  for (size_t row = 0; row < plan.cells.size(); ++row) {
    agenda.FillTuning(row, plan.cells[row]);
    plan.cells[row].runs = RunsOfSeeds(agenda, row, study_.grid.suite().first_seed, plan.seeds);
  }
  if (earlier_plan_) CarryConfirmations(*earlier_plan_, plan);
  return plan;
}

absl::Status Sweep::SavePlan(Agenda& agenda) {
  const ResultStore store(study_.request.out);
  if (!std::exchange(has_planned_, true)) {
    if (absl::StatusOr<StoredPlan> earlier = store.LoadPlan(); earlier.ok())
      earlier_plan_ = *std::move(earlier);
  }
  const Shard& shard = study_.request.shard;
  return store.SavePlan(Plan(agenda),
                        shard.count == 1 ? "" : absl::StrCat(shard.index, "-of-", shard.count));
}

std::vector<size_t> Sweep::RowsToTime(const Agenda& agenda) const {
  if (screen_) return {};
  std::vector<size_t> rows = rows_;
  std::erase_if(rows, [&](size_t row) { return !agenda.HasTrained(row); });
  if (study_.request.shard.count == 1) return rows;
  return WithBaselines(study_.grid, rows);
}

absl::Status Sweep::Conclude(Agenda& agenda) {
  const FolderLocks locks(study_.request.out);  // lest it report another sweep's plan
  while (!locks.Claim("report")) {
    if (Interrupted()) return InterruptedError();
    absl::SleepFor(absl::Milliseconds(50));
  }
  ABSL_RETURN_IF_ERROR(SavePlan(agenda));
  ABSL_RETURN_IF_ERROR(PublishReport(study_.request.out));
  return Verdict(agenda);
}

absl::Status Sweep::Verdict(const Agenda& agenda) const {
  const int64_t invalid = std::ranges::count_if(
      rows_, [&](size_t row) { return study_.rows[row].cell.status == CellStatus::kInvalid; });
  int64_t missing = 0;
  for (const size_t row : rows_) missing += agenda.RunsLeft(row);
  std::vector<std::string> troubles;
  if (invalid > 0) troubles.push_back(Counted(invalid, "model") + " failed the checks");
  if (agenda.failures() > 0) {
    troubles.push_back(Counted(agenda.failures(), "run") +
                       " failed, which the same command tries again");
  }
  if (missing > 0) troubles.push_back(Counted(missing, "run") + " did not finish");
  return troubles.empty() ? absl::OkStatus() : absl::AbortedError(absl::StrJoin(troubles, "; "));
}

absl::Status RunSweep(SweepRequest request) {
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Sweep> sweep, Sweep::Open(std::move(request)));
  ABSL_RETURN_IF_ERROR(sweep->Prepare());
  Agenda agenda = sweep->NewAgenda(Agenda::Failures::kRetry);
  sweep->Announce(agenda);

  // The plan is kept current so that `report` can show a sweep under way.
  Stopwatch since_plan;
  const auto replan = [&] {
    if (since_plan.seconds() < kReplanSeconds) return;
    sweep->SavePlan(agenda).IgnoreError();  // the last save reports a lasting fault
    since_plan = {};
  };
  if (!agenda.OpenGoals().empty()) {
    ABSL_RETURN_IF_ERROR(sweep->SavePlan(agenda));
  }
  absl::Status status =
      TrainAgenda(sweep->study(), agenda, sweep->crew(), sweep->progress(), replan);
  if (status.ok())
    status = TimeRows(sweep->RowsToTime(agenda), sweep->study(), sweep->crew(), sweep->progress());
  if (status.ok()) return sweep->Conclude(agenda);
  sweep->SavePlan(agenda).IgnoreError();
  return status;
}

}  // namespace ablate
