#include "harness/sweep/forecast.h"

#include <unistd.h>

#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/amounts.h"
#include "base/names.h"
#include "base/process/resources.h"
#include "base/process/stopwatch.h"
#include "harness/plan/budget.h"
#include "harness/run/pace.h"
#include "harness/sweep/preflight.h"
#include "harness/sweep/step_timing.h"
#include "results/document/wording.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

constexpr double kMaxMeasuringSeconds = 20;  // after which rows go by their FLOPs
constexpr double kStepsInAMeasurement = 10;
constexpr double kStepsPerCheck = 10;
constexpr double kStepsPerTiming = 10;  // of a large model
constexpr double kTimingsPerBudget = 6;

class Forecast {
 public:
  Forecast(Study& study, Workers& workers, Decision decision)
      : study_(study),
        workers_(workers),
        decision_(std::move(decision)),
        pool_(workers.pool().options()) {}

  const Decision& decision() const { return decision_; }

  // One row of each table in turn, as many at once as there will be workers.
  absl::Status Measure() {
    if (!study_.trainer.keeps_models || !study_.runs_here.ok()) return absl::OkStatus();
    std::map<const Row*, int64_t> turns;  // by baseline
    std::set<std::string> seen;
    for (const Row* row : study_.RowsToTrain()) {
      if (StateOf(*row).remaining > 0 && seen.insert(row->first().timing_id).second)
        waiting_.emplace(turns[row->baseline]++, row);
    }
    for (int worker = 0; worker < pool_.workers; ++worker) MeasureNext();
    return workers_.pool().Run();
  }

  void PrintRows() const {
    size_t width = 0;
    for (const Row& row : study_.rows) width = std::max(width, row.Name().size());
    const auto print = [width](std::string_view name, const std::vector<std::string>& columns) {
      std::cout << absl::StrFormat("%-*s", width, Printable(name));
      for (const std::string& column : columns)
        std::cout << absl::StrFormat(" %10s", Printable(column));
      std::cout << "\n";
    };
    using Texts = std::vector<std::string>;
    const bool costs = study_.trainer.knows_costs;
    print("", costs ? Texts{"stored", "to train", "steps", "parameters", "memory", "each run"}
                    : Texts{"stored", "to train", "each run", " command"});
    for (const Row& row : study_.rows) {
      if (!row.in_scope) continue;
      if (!row.trainable()) {
        print(row.Name(),
              {row.failure.empty() ? absl::StrCat(kPlanStatusNames[static_cast<size_t>(row.status)],
                                                  ": ", row.reason)
                                   : absl::StrCat("fails: ", row.failure)});
        continue;
      }
      const Candidate& shown = StateOf(row).Shown(row);
      Texts columns = {absl::StrCat(StateOf(row).done), absl::StrCat(StateOf(row).remaining)};
      if (costs) {
        columns.insert(columns.end(), {shown.steps > 0 ? absl::StrCat(shown.steps) : "by time",
                                       absl::StrCat(shown.summary.parameters),
                                       FormatBytes(WorkerBytes(study_, shown))});
      }
      columns.push_back(
          StateOf(row).remaining > 0 && RunSeconds(row) > 0 ? FormatSeconds(RunSeconds(row)) : "-");
      if (!costs) columns.push_back("  " + CommandOf(shown));
      print(row.Name(), columns);
    }
  }

  // Of the largest runs that would go side by side, and how many those are.
  std::pair<int64_t, int> TrainingBytes() const {
    std::vector<int64_t> bytes;
    for (const Row* row : study_.RowsToTrain()) {
      for (const Candidate& candidate : row->candidates) {
        bytes.insert(bytes.end(), std::min<int64_t>(StateOf(*row).remaining, pool_.workers),
                     WorkerBytes(study_, candidate));
      }
    }
    std::ranges::sort(bytes, std::greater());
    int64_t total = 0;
    int workers = 0;
    for (const int64_t more : bytes) {
      if (workers == pool_.workers || (workers > 0 && total + more > pool_.memory_bytes)) break;
      total += more;
      ++workers;
    }
    return {total, workers};
  }

  // Longest first, each to the worker that is free soonest.
  double TrainingSeconds(int workers, absl::FunctionRef<int64_t(const RowState&)> count) const {
    std::vector<double> runs;
    for (const Row* row : study_.RowsToTrain())
      runs.insert(runs.end(), count(StateOf(*row)), RunSeconds(*row));
    std::ranges::sort(runs, std::greater());
    std::vector<double> busy(std::max(workers, 1));
    for (const double seconds : runs) *std::ranges::min_element(busy) += seconds;
    return std::ranges::max(busy);
  }

  // Checks, and timings before and after training.
  double OtherSeconds(const std::vector<const Candidate*>& unchecked) const {
    const auto timing = [&](const Candidate* one) {
      return std::max(kSecondsPerTiming, kStepsPerTiming * PaceOf(*one->row).step_seconds);
    };
    double seconds = study_.loading_seconds;
    for (const Candidate* one : unchecked)
      seconds += kStepsPerCheck * PaceOf(*one->row).step_seconds / pool_.workers;
    for (const Candidate* one : AssignSteps(study_, workers_.options().store()))
      seconds += kTimingsPerBudget * timing(one);
    for (const TimingGroup& group : StepTimer(study_, workers_).Untimed(decision_)) {
      for (const Candidate* one : group) seconds += timing(one);
    }
    return seconds;
  }

 private:
  const RowState& StateOf(const Row& row) const { return decision_.rows[row.index]; }

  std::string CommandOf(const Candidate& candidate) const {
    const auto trainer = TrainerOf(study_.suite).make(study_, workers_.options());
    return absl::StrJoin(
        trainer->CommandOf(candidate), " ",
        [](std::string* out, const std::string& word) { *out += ShellWord(word); });
  }

  void MeasureNext() {
    if (waiting_.empty()) return;
    const auto [turn, row] = waiting_.extract(waiting_.begin()).value();
    if (turn > 0 && since_start_.seconds() > kMaxMeasuringSeconds) return;
    WorkerJob job = JobFor(study_, workers_.options(), "pace", row->first(), kStepsInAMeasurement);
    job.request.Set("flops_per_step", row->first().summary.flops_per_step);
    job.limits.silent_seconds += 1;
    job.on_done = [this, row](const absl::StatusOr<Json>& answer) {
      if (answer.ok()) {
        measured_[row->first().timing_id] = Decode<Pace>(*answer).value_or(Pace());
      } else {
        workers_.listener().Say(
            absl::StrCat("warning: ", row->Name(), " failed: ", answer.status().message()));
      }
      MeasureNext();
    };
    workers_.Submit(job);
  }

  // If its model was not measured, the others of its table stand in, scaled by FLOPs.
  Pace PaceOf(const Row& row) const {
    if (const auto own = measured_.find(row.first().timing_id); own != measured_.end())
      return own->second;
    Pace sum;
    double flops = 0;
    for (const Row& other : study_.TableOf(row)) {
      const auto pace = measured_.find(other.first().timing_id);
      if (pace == measured_.end()) continue;
      sum = {sum.step_seconds + pace->second.step_seconds,
             sum.other_seconds + pace->second.other_seconds};
      flops += other.first().summary.flops_per_step;
    }
    const double scale = flops > 0 ? row.first().summary.flops_per_step / flops : 0;
    return {sum.step_seconds * scale, sum.other_seconds * scale};
  }

  double RunSeconds(const Row& row) const {
    if (!study_.trainer.keeps_models) {  // which only its stored runs can tell
      for (const RowState* state : {&StateOf(row), &StateOf(*row.baseline)}) {
        if (state->done > 0) return state->seconds / static_cast<double>(state->done);
      }
      return 0;
    }
    // A row whose steps await a time budget will take as long as its baseline.
    const Row& paced = row.first().steps > 0 ? row : *row.baseline;
    return static_cast<double>(StateOf(paced).Shown(paced).steps) * PaceOf(paced).step_seconds +
           PaceOf(row).other_seconds;
  }

  Study& study_;
  Workers& workers_;
  Decision decision_;
  const PoolOptions& pool_;
  std::set<std::pair<int64_t, const Row*>> waiting_;  // by turn
  std::map<std::string, Pace> measured_;              // by timing id
  Stopwatch since_start_;
};

}  // namespace

std::string SummaryOf(const Study& study, const Decision& decision) {
  return absl::StrCat(study.suite.name, ": ", Counted(decision.Total(&RowState::remaining), "run"),
                      " to train, ", decision.Total(&RowState::done), " stored.",
                      decision.Total(&RowState::likely_more) > 0
                          ? " Rows that they leave unsettled get more."
                          : "");
}

absl::Status PrintForecast(Study& study, Workers& workers, Scheduler& scheduler) {
  std::vector<const Candidate*> unchecked;
  for (const auto& [id, candidates] : RecallChecks(study, workers))
    unchecked.push_back(candidates.front());
  Forecast forecast(study, workers, scheduler.Decide());
  const absl::Status fits = RefuseOversized(study, workers);
  if (fits.ok()) {
    ABSL_RETURN_IF_ERROR(forecast.Measure());
  }
  forecast.PrintRows();
  std::cout << "\n" << SummaryOf(study, forecast.decision()) << "\n";

  const auto [training_bytes, at_once] = forecast.TrainingBytes();
  const Suite& suite = study.suite;
  if (study.trainer.knows_costs) {
    const int64_t bytes =
        ResidentBytes(getpid()) +
        std::max(training_bytes, StepTimer(study, workers).Bytes(forecast.decision()));
    std::cout << "Peak memory: " << FormatBytes(bytes) << ", with " << Counted(at_once, "worker")
              << ".\n";
  }
  for (const Row* row : study.RowsToTrain()) {
    if (!row->first().summary.on_gpu) continue;
    std::cout << "Memory on each GPU for " << Printable(row->Name()) << ": "
              << FormatBytes(row->first().summary.peak_bytes) << ".\n";
  }
  ABSL_RETURN_IF_ERROR(fits);
  if (!study.runs_here.ok()) {
    std::cout << "Expected time: unknown, since " << Printable(study.runs_here.message()) << ".\n";
    return absl::OkStatus();
  }

  const auto time_for = [&](absl::FunctionRef<int64_t(const RowState&)> count) {
    return forecast.OtherSeconds(unchecked) + forecast.TrainingSeconds(at_once, count);
  };
  const double seconds = time_for([](const RowState& state) { return state.remaining; });
  const bool unknown = seconds == 0 && at_once > 0;
  std::cout << "Expected time: "
            << (unknown ? "unknown until a run has ended" : FormatSeconds(seconds)) << ".\n";
  if (suite.in_rounds && workers.options().scope.confirm.empty() && at_once > 0 && !unknown) {
    const double longest = time_for([&](const RowState& state) {
      return state.remaining > 0 ? state.remaining + suite.seeds - std::ssize(state.runs) : 0;
    });
    std::cout << "That is for this round. If no row settles before " << Counted(suite.seeds, "seed")
              << ", all take " << FormatSeconds(longest) << ".\n";
  }
  if (std::ranges::any_of(forecast.decision().next,
                          [](const RunRequest& run) { return run.purpose == Purpose::kTuning; })) {
    std::cout << "Tuning adds runs where the best rate is at an edge of the grid or the choice is "
                 "close, and to compare rows that choose differently.\n";
  }
  return absl::OkStatus();
}

}  // namespace ablate
