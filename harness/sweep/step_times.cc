#include "harness/sweep/step_times.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "harness/sweep/identity.h"
#include "harness/sweep/timing_batches.h"
#include "results/store/fields.h"
#include "results/store/store.h"

namespace ablate {
namespace {

constexpr int kBudgetRepetitions = 3;
constexpr double kStepsInATiming = 30;  // for each case, at most about

// Each row's repetitions. Empty if another sweep is training on this host and `wait_for_others` is
// false.
absl::StatusOr<std::vector<std::vector<double>>> MeasureMs(std::span<const size_t> rows,
                                                           int64_t threads, bool wait_for_others,
                                                           const Study& study, Crew& crew) {
  absl::StatusOr<Json> answer;
  crew.Send({.name = "time",
             .row = std::ranges::max(
                 rows, {}, [&](size_t row) { return study.rows[row].cell.flops_per_step; }),
             .details = {{"rows", Json::ArrayOf(rows)}, {"threads", threads}},
             .quiet_steps = kStepsInATiming * static_cast<double>(rows.size()),
             .quiet_seconds = static_cast<double>(rows.size()),
             .wait_for_others = wait_for_others,
             .on_done = [&](absl::StatusOr<Json> given) { answer = std::move(given); }});
  ABSL_RETURN_IF_ERROR(crew.Wait());
  ABSL_RETURN_IF_ERROR(answer.status());
  absl::Status unused;
  std::vector<std::vector<double>> ms;
  for (const JsonFields& timing : JsonFields(*answer, unused).Objects("timings"))
    ms.push_back(timing.Reals("step_ms"));
  return ms;
}

// A budget is measured on one thread, so that --threads changes no score, and for each pair anew,
// so that adding a variant changes no other's steps. `timed` is the row or its baseline.
std::string BudgetId(const Study& study, size_t row, size_t timed) {
  const size_t baseline = study.grid.baseline(row);
  return absl::StrCat("budget-", HashId(TimingId(study, baseline, 1) + TimingId(study, row, 1)),
                      timed == baseline ? "-baseline" : "-variant");
}

std::optional<double> KeptBudgetMs(const Study& study, size_t row, size_t timed) {
  std::vector<StepTiming> timings =
      ResultStore(study.request.out).LoadTimings(BudgetId(study, row, timed));
  if (timings.empty()) return std::nullopt;
  std::vector<double>& times = timings.front().step_ms;
  std::ranges::sort(times);
  return times[times.size() / 2];
}

// How many of the row's steps cost as much as one of the baseline's.
std::optional<double> StepRatio(const Study& study, size_t row) {
  const size_t baseline = study.grid.baseline(row);
  if (study.grid.suite().budget == Budget::kFlops) {
    return study.rows[baseline].cell.flops_per_step / study.rows[row].cell.flops_per_step;
  }
  if (TimingId(study, row, 1) == TimingId(study, baseline, 1)) return 1;
  const std::optional<double> baseline_ms = KeptBudgetMs(study, row, baseline);
  const std::optional<double> row_ms = KeptBudgetMs(study, row, row);
  if (!baseline_ms || !row_ms) return std::nullopt;
  return *baseline_ms / *row_ms;
}

absl::Status MeasureBudget(size_t row, Study& study, Crew& crew) {
  const std::vector<size_t> pair = {study.grid.baseline(row), row};
  std::vector<StepTiming> timings;
  timings.reserve(pair.size());
  for (const size_t timed : pair)
    timings.push_back({.id = BudgetId(study, row, timed), .machine = ThisMachine()});
  for (int repetition = 0; repetition < kBudgetRepetitions; ++repetition) {
    const auto ms = MeasureMs(pair, 1, true, study, crew);
    if (absl::IsCancelled(ms.status())) return ms.status();
    if (!ms.ok()) {
      study.rows[row].failure = absl::StrCat("while its step was timed: ", ms.status().message());
      return absl::OkStatus();
    }
    if (StepRatio(study, row)) return absl::OkStatus();  // another sweep was first
    for (size_t i = 0; i < pair.size(); ++i)
      std::ranges::copy((*ms)[i], std::back_inserter(timings[i].step_ms));
  }
  for (const StepTiming& timing : timings) {
    ABSL_RETURN_IF_ERROR(ResultStore(study.request.out).SaveTiming(timing));
  }
  return absl::OkStatus();
}

absl::Status TimeBatch(std::span<const size_t> group, std::span<const size_t> batch,
                       DriftCorrection& drift, const Study& study, Crew& crew) {
  std::vector<size_t> rows;
  rows.reserve(batch.size());
  for (const size_t index : batch) rows.push_back(group[index]);
  ABSL_ASSIGN_OR_RETURN(auto ms, MeasureMs(rows, study.request.threads, false, study, crew));
  if (ms.empty()) return absl::UnavailableError("another sweep is using this machine");
  drift.Apply(batch, ms);
  for (size_t i = 0; i < rows.size(); ++i) {
    ABSL_RETURN_IF_ERROR(ResultStore(study.request.out)
                             .SaveTiming({.id = study.rows[rows[i]].cell.timing_id,
                                          .machine = ThisMachine(),
                                          .threads = study.request.threads,
                                          .step_ms = ms[i]}));
  }
  return absl::OkStatus();
}

absl::Status TimeGroup(std::span<const size_t> group, const Study& study, Crew& crew,
                       Progress& progress) {
  std::vector<int64_t> bytes;
  bytes.reserve(group.size());
  for (const size_t row : group) bytes.push_back(study.rows[row].peak_bytes);
  const int64_t room = crew.memory_bytes() - (study.WorkerBytes(group[0]) - bytes[0]);
  DriftCorrection drift;
  for (const std::vector<size_t>& batch : BatchesToTime(bytes, room)) {
    absl::Status status = TimeBatch(group, batch, drift, study, crew);
    if (absl::IsCancelled(status)) return status;
    if (status.ok()) continue;
    progress.Say(
        absl::StrCat("warning: steps on ", study.grid.task(group[0]).name,
                     " were not timed, which the same command tries again: ", status.message()));
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<size_t> AssignSteps(const std::vector<size_t>& rows, Study& study) {
  std::vector<size_t> unmeasured;
  for (const size_t index : rows) {
    StudyRow& row = study.rows[index];
    const size_t baseline = study.grid.baseline(index);
    row.cell.steps = study.grid.setup(index).training.steps;
    if (study.grid.suite().budget == Budget::kSteps || index == baseline || !row.trainable())
      continue;
    if (study.rows[baseline].cell.flops_per_step == 0) {
      row.cell.status = CellStatus::kNotApplicable;
      row.cell.reason = "the baseline, which sets the budget, cannot be built for this task";
    } else if (const std::optional<double> ratio = StepRatio(study, index)) {
      const auto steps = static_cast<double>(study.grid.setup(baseline).training.steps);
      row.cell.steps = std::max<int64_t>(1, std::llround(steps * *ratio));
    } else {
      row.cell.steps = 0;
      unmeasured.push_back(index);
    }
  }
  return unmeasured;
}

absl::Status MeasureAndAssignSteps(const std::vector<size_t>& rows, Study& study, Crew& crew,
                                   Progress& progress) {
  const std::vector<size_t> unmeasured = AssignSteps(rows, study);
  if (unmeasured.empty()) return absl::OkStatus();
  progress.Say("Timing each variant against the baseline, to turn the time budget into steps.");
  progress.Begin("timing", std::ssize(unmeasured), static_cast<double>(unmeasured.size()));
  for (const size_t row : unmeasured) {
    ABSL_RETURN_IF_ERROR(MeasureBudget(row, study, crew));
    progress.FinishJob();
    progress.Advance(1);
  }
  progress.EraseBar();
  AssignSteps(unmeasured, study);
  return absl::OkStatus();
}

// A task's rows are timed anew when one is missing, since only times from one sitting compare well.
std::vector<std::vector<size_t>> UntimedGroups(const std::vector<size_t>& rows, const Study& study,
                                               bool on_any_machine) {
  const ResultStore store(study.request.out);
  std::map<size_t, std::vector<size_t>> by_baseline;
  std::set<size_t> incomplete;
  std::set<std::string> seen;
  for (const size_t row : rows) {
    const std::string& id = study.rows[row].cell.timing_id;
    if (!study.rows[row].trainable() || !seen.insert(id).second) continue;
    by_baseline[study.grid.baseline(row)].push_back(row);
    const bool kept =
        on_any_machine ? !store.LoadTimings(id).empty() : store.LoadTiming(id, ThisMachine()).ok();
    if (!kept || study.request.forced_at != 0) incomplete.insert(study.grid.baseline(row));
  }
  std::vector<std::vector<size_t>> groups;
  groups.reserve(incomplete.size());
  for (const size_t baseline : incomplete) groups.push_back(by_baseline[baseline]);
  return groups;
}

absl::Status TimeRows(const std::vector<size_t>& rows, const Study& study, Crew& crew,
                      Progress& progress) {
  const std::vector<std::vector<size_t>> groups = UntimedGroups(rows, study);
  if (!groups.empty()) progress.Say("Timing steps.");
  for (const std::vector<size_t>& group : groups) {
    ABSL_RETURN_IF_ERROR(TimeGroup(group, study, crew, progress));
  }
  return absl::OkStatus();
}

}  // namespace ablate
