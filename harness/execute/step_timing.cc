#include "harness/execute/step_timing.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "harness/bench/timing_batches.h"
#include "harness/plan/budget.h"
#include "harness/provenance/this_machine.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

constexpr int kBudgetRepetitions = 3;
constexpr double kStepsInATiming = 30;  // for each case, at most about

using Times = std::vector<std::vector<double>>;  // each candidate's repetitions, in ms

// Empty, with a warning, if the worker failed.
absl::StatusOr<Times> MeasureMs(const TimingGroup& timed, int64_t threads, bool waits,
                                Sweep& sweep) {
  const Candidate& dearest = *std::ranges::max(
      timed, {}, [](const Candidate* one) { return one->summary.flops_per_step; });
  WorkerJob job = JobFor(sweep.study, sweep.options, "time", dearest,
                         kStepsInATiming * static_cast<double>(timed.size()));
  job.limits.silent_seconds += static_cast<double>(timed.size());
  job.request.Set("candidates",
                  EachToJson(timed, [](const Candidate* one) { return PlaceOf(*one); }));
  job.request.Set("threads", threads);
  Times ms;
  job.on_done = [&](const absl::StatusOr<Json>& answer) {
    absl::Status status = answer.status();
    if (status.ok()) return FieldReader(Json::Object{{"ms", *answer}}, status)("ms", ms);
    sweep.listener.Say(
        absl::StrCat("warning: steps on ", dearest.cell->task->written->name,
                     " were not timed, which the same command tries again: ", status.message()));
  };
  sweep.workers->pool().StopIdleWorkers();
  sweep.workers->Submit(job, waits);
  ABSL_RETURN_IF_ERROR(sweep.workers->pool().Run());
  return ms;
}

std::vector<std::vector<size_t>> BatchesOf(const TimingGroup& group, Sweep& sweep) {
  std::vector<int64_t> bytes;
  for (const Candidate* candidate : group) bytes.push_back(candidate->summary.peak_bytes);
  return BatchesToTime(
      bytes, sweep.workers->pool().options().memory_bytes - WorkerBytes(sweep.study, Candidate()));
}

}  // namespace

std::vector<TimingGroup> UntimedGroups(Sweep& sweep, bool on_any_machine) {
  if (sweep.screen || sweep.study.suite.external) return {};
  const Decision decision = sweep.scheduler.Decide();
  std::set<const Cell*> cells;
  for (const Cell* cell : sweep.CoveredCells()) {
    const CellState& state = decision.cells[cell->index];
    if (!state.has_trained && state.failed > 0) continue;
    cells.insert(cell);
    if (sweep.options.scope.shards > 1 && cell->baseline->trainable()) cells.insert(cell->baseline);
  }
  std::map<const Cell*, TimingGroup> tables;
  std::set<std::string> seen;
  for (const Cell* cell : cells) {
    const Candidate& shown = decision.cells[cell->index].Shown(*cell);
    if (seen.insert(shown.timing_id).second) tables[cell->baseline].push_back(&shown);
  }
  const auto is_stored = [&](const Candidate* one) {
    return on_any_machine ? !sweep.store().LoadTimings(one->timing_id).empty()
                          : sweep.store().LoadTiming(one->timing_id, ThisMachine()).ok();
  };
  std::vector<TimingGroup> groups;
  for (const auto& [baseline, group] : tables) {
    if (sweep.options.forced_at != 0 || !std::ranges::all_of(group, is_stored))
      groups.push_back(group);
  }
  return groups;
}

double TimingSeconds(Sweep& sweep) {
  double seconds = 0;
  for (const TimingGroup& group : UntimedGroups(sweep))
    seconds +=
        kSecondsPerTiming * static_cast<double>(group.size() + 1) + sweep.study.loading_seconds;
  return seconds;
}

int64_t TimingBytes(Sweep& sweep) {
  int64_t peak = 0;
  for (const TimingGroup& group : UntimedGroups(sweep)) {
    for (const std::vector<size_t>& batch : BatchesOf(group, sweep)) {
      int64_t bytes = WorkerBytes(sweep.study, Candidate());
      for (const size_t index : batch) bytes += group[index]->summary.peak_bytes;
      peak = std::max(peak, bytes);
    }
  }
  return peak;
}

absl::Status MeasureStepTimes(Sweep& sweep) {
  const std::vector<TimingGroup> groups = UntimedGroups(sweep);
  if (!groups.empty()) sweep.listener.Say("Timing steps.");
  for (const TimingGroup& group : groups) {
    DriftCorrection drift;
    for (const std::vector<size_t>& batch : BatchesOf(group, sweep)) {
      TimingGroup timed;
      for (const size_t index : batch) timed.push_back(group[index]);
      ABSL_ASSIGN_OR_RETURN(Times ms, MeasureMs(timed, sweep.options.threads, false, sweep));
      if (ms.empty()) continue;
      drift.Apply(batch, ms);
      absl::Status saved;
      for (size_t i = 0; i < ms.size(); ++i)
        saved.Update(sweep.store().SaveTiming(
            {timed[i]->timing_id, ThisMachine(), sweep.options.threads, ms[i]}));
      if (!saved.ok()) sweep.listener.Say(absl::StrCat("warning: ", saved.message()));
    }
  }
  return absl::OkStatus();
}

absl::Status MeasureBudgets(Sweep& sweep) {
  TimingGroup untimed = AssignSteps(sweep.study, sweep.store());
  std::erase_if(untimed,
                [&](const Candidate* one) { return !sweep.scheduler.policy().Covers(*one->cell); });
  if (!untimed.empty())
    sweep.listener.Say(
        "Timing each variant against the baseline, to turn the time budget into steps.");
  for (int64_t done = 0; const Candidate* candidate : untimed) {
    const TimingGroup pair = {&BudgetSetter(*candidate), candidate};
    std::vector<StepTiming> timings;
    for (const Candidate* timed : pair)
      timings.push_back({BudgetTimingId(*candidate, *timed), ThisMachine()});
    for (int repetition = 0; repetition < kBudgetRepetitions; ++repetition) {
      ABSL_ASSIGN_OR_RETURN(const Times ms, MeasureMs(pair, 1, true, sweep));
      if (ms.empty()) break;
      for (size_t i = 0; i < pair.size(); ++i)
        timings[i].step_ms.insert(timings[i].step_ms.end(), ms[i].begin(), ms[i].end());
    }
    sweep.listener.OnStage("timing", ++done, std::ssize(untimed));
    // Another sweep may have been first.
    if (timings[1].step_ms.empty() || !sweep.store().LoadTimings(timings[1].id).empty()) continue;
    for (const StepTiming& timing : timings) ABSL_RETURN_IF_ERROR(sweep.store().SaveTiming(timing));
  }
  return absl::OkStatus();
}

}  // namespace ablate
