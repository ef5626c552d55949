#include "harness/sweep/step_timing.h"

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

}  // namespace

// Empty, with a warning, if the worker failed.
absl::StatusOr<StepTimer::Times> StepTimer::MeasureMs(const TimingGroup& timed, int64_t threads,
                                                      bool waits) const {
  const Candidate& dearest = *std::ranges::max(
      timed, {}, [](const Candidate* one) { return one->summary.flops_per_step; });
  WorkerJob job = JobFor(study_, workers_.options(), "time", dearest,
                         kStepsInATiming * static_cast<double>(timed.size()));
  job.limits.silent_seconds += static_cast<double>(timed.size());
  job.request.Set("candidates",
                  EachToJson(timed, [](const Candidate* one) { return PlaceOf(*one); }));
  job.request.Set("threads", threads);
  Times ms;
  job.on_done = [&](const absl::StatusOr<Json>& answer) {
    absl::Status status = answer.status();
    if (status.ok()) return FieldReader(Json::Object{{"ms", *answer}}, status)("ms", ms);
    workers_.listener().Say(
        absl::StrCat("warning: steps on ", dearest.row->task->written->name,
                     " were not timed, which the same command tries again: ", status.message()));
  };
  workers_.pool().StopIdleWorkers();
  workers_.Submit(job, waits);
  ABSL_RETURN_IF_ERROR(workers_.pool().Run());
  return ms;
}

std::vector<std::vector<size_t>> StepTimer::BatchesOf(const TimingGroup& group) const {
  std::vector<int64_t> bytes;
  for (const Candidate* candidate : group) bytes.push_back(candidate->summary.peak_bytes);
  return BatchesToTime(bytes,
                       workers_.pool().options().memory_bytes - WorkerBytes(study_, Candidate()));
}

std::vector<TimingGroup> StepTimer::Untimed(const Decision& decision, bool on_any_machine) const {
  if (!workers_.options().scope.confirm.empty() || !study_.trainer.keeps_models) return {};
  std::set<const Row*> to_time;
  for (const Row* row : study_.RowsToTrain()) {
    const RowState& state = decision.rows[row->index];
    if (!state.has_trained && state.failed > 0) continue;
    to_time.insert(row);
    if (workers_.options().scope.shards > 1 && row->baseline->trainable())
      to_time.insert(row->baseline);
  }
  std::map<const Row*, TimingGroup> tables;
  std::set<std::string> seen;
  for (const Row* row : to_time) {
    const Candidate& shown = decision.rows[row->index].Shown(*row);
    if (seen.insert(shown.timing_id).second) tables[row->baseline].push_back(&shown);
  }
  const auto is_stored = [&](const Candidate* one) {
    return on_any_machine
               ? !workers_.options().store().LoadTimings(one->timing_id).empty()
               : workers_.options().store().LoadTiming(one->timing_id, ThisMachine()).ok();
  };
  std::vector<TimingGroup> groups;
  for (const auto& [baseline, group] : tables) {
    if (workers_.options().forced_at != 0 || !std::ranges::all_of(group, is_stored))
      groups.push_back(group);
  }
  return groups;
}

double StepTimer::Seconds(const Decision& decision) const {
  double seconds = 0;
  for (const TimingGroup& group : Untimed(decision))
    seconds += kSecondsPerTiming * static_cast<double>(group.size() + 1) + study_.loading_seconds;
  return seconds;
}

int64_t StepTimer::Bytes(const Decision& decision) const {
  int64_t peak = 0;
  for (const TimingGroup& group : Untimed(decision)) {
    for (const std::vector<size_t>& batch : BatchesOf(group)) {
      int64_t bytes = WorkerBytes(study_, Candidate());
      for (const size_t index : batch) {
        const ModelSummary& summary = group[index]->summary;
        bytes += summary.on_gpu ? summary.helper_bytes : summary.peak_bytes;
      }
      peak = std::max(peak, bytes);
    }
  }
  return peak;
}

absl::Status StepTimer::MeasureSteps(const Decision& decision) const {
  const std::vector<TimingGroup> groups = Untimed(decision);
  if (!groups.empty()) workers_.listener().Say("Timing steps.");
  for (const TimingGroup& group : groups) {
    DriftCorrection drift;
    for (const std::vector<size_t>& batch : BatchesOf(group)) {
      TimingGroup timed;
      for (const size_t index : batch) timed.push_back(group[index]);
      ABSL_ASSIGN_OR_RETURN(Times ms, MeasureMs(timed, workers_.options().threads, false));
      if (ms.empty()) continue;
      drift.Apply(batch, ms);
      absl::Status saved;
      for (size_t i = 0; i < ms.size(); ++i)
        saved.Update(workers_.options().store().SaveTiming(
            {timed[i]->timing_id, ThisMachine(), workers_.options().threads, ms[i]}));
      if (!saved.ok()) workers_.listener().Say(absl::StrCat("warning: ", saved.message()));
    }
  }
  return absl::OkStatus();
}

absl::Status StepTimer::MeasureBudgets() const {
  TimingGroup untimed = AssignSteps(study_, workers_.options().store());
  std::erase_if(untimed, [&](const Candidate* one) { return !one->row->in_scope; });
  if (!untimed.empty())
    workers_.listener().Say(
        "Timing each variant against the baseline, to turn the time budget into steps.");
  for (int64_t done = 0; const Candidate* candidate : untimed) {
    const TimingGroup pair = {&BudgetSetter(*candidate), candidate};
    std::vector<StepTiming> timings;
    for (const Candidate* timed : pair)
      timings.push_back({BudgetTimingId(*candidate, *timed), ThisMachine()});
    for (int repetition = 0; repetition < kBudgetRepetitions; ++repetition) {
      ABSL_ASSIGN_OR_RETURN(const Times ms, MeasureMs(pair, 1, true));
      if (ms.empty()) break;
      for (size_t i = 0; i < pair.size(); ++i)
        timings[i].step_ms.insert(timings[i].step_ms.end(), ms[i].begin(), ms[i].end());
    }
    workers_.listener().OnStage("timing", ++done, std::ssize(untimed));
    // Another sweep may have been first.
    if (timings[1].step_ms.empty() ||
        !workers_.options().store().LoadTimings(timings[1].id).empty())
      continue;
    for (const StepTiming& timing : timings)
      ABSL_RETURN_IF_ERROR(workers_.options().store().SaveTiming(timing));
  }
  return absl::OkStatus();
}

}  // namespace ablate
