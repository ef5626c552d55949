#include "harness/cli/forecast.h"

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
#include "harness/execute/preflight.h"
#include "harness/execute/step_timing.h"
#include "harness/external/placeholders.h"
#include "harness/plan/budget.h"
#include "harness/run/pace.h"
#include "results/document/wording.h"

namespace ablate {
namespace {

constexpr double kMaxMeasuringSeconds = 20;  // after which rows go by their FLOPs
constexpr double kStepsInAMeasurement = 10;
constexpr double kStepsPerCheck = 10;
constexpr double kStepsPerTiming = 10;  // of a large model
constexpr double kTimingsPerBudget = 6;

class Forecast {
 public:
  explicit Forecast(Sweep& sweep)
      : sweep_(sweep),
        decision_(sweep.scheduler.Decide()),
        pool_(sweep.workers->pool().options()) {}

  const Decision& decision() const { return decision_; }

  // One cell of each table in turn, as many at once as there will be workers.
  absl::Status Measure() {
    if (sweep_.study.suite.external) return absl::OkStatus();
    std::map<const Cell*, int64_t> turns;  // by baseline
    std::set<std::string> seen;
    for (const Cell* cell : sweep_.CoveredCells()) {
      if (StateOf(*cell).remaining > 0 && seen.insert(cell->first().timing_id).second)
        waiting_.emplace(turns[cell->baseline]++, cell);
    }
    for (int worker = 0; worker < pool_.workers; ++worker) MeasureNext();
    return sweep_.workers->pool().Run();
  }

  void PrintRows() const {
    size_t width = 0;
    for (const Cell& cell : sweep_.study.cells) width = std::max(width, cell.Name().size());
    const auto print = [width](std::string_view name, const std::vector<std::string>& columns) {
      std::cout << absl::StrFormat("%-*s", width, Printable(name));
      for (const std::string& column : columns)
        std::cout << absl::StrFormat(" %10s", Printable(column));
      std::cout << "\n";
    };
    using Texts = std::vector<std::string>;
    const bool external = sweep_.study.suite.external;
    print("", external ? Texts{"stored", "to train", "each run", " command"}
                       : Texts{"stored", "to train", "steps", "parameters", "memory", "each run"});
    for (const Cell& cell : sweep_.study.cells) {
      if (!sweep_.scheduler.policy().Covers(cell)) continue;
      if (!cell.trainable()) {
        print(cell.Name(), {cell.failure.empty()
                                ? absl::StrCat(kCellStatusNames[static_cast<size_t>(cell.status)],
                                               ": ", cell.reason)
                                : absl::StrCat("fails: ", cell.failure)});
        continue;
      }
      const Candidate& shown = StateOf(cell).Shown(cell);
      Texts columns = {absl::StrCat(StateOf(cell).done), absl::StrCat(StateOf(cell).remaining)};
      if (!external) {
        columns.insert(columns.end(), {shown.steps > 0 ? absl::StrCat(shown.steps) : "by time",
                                       absl::StrCat(shown.summary.parameters),
                                       FormatBytes(WorkerBytes(sweep_.study, shown))});
      }
      columns.push_back(StateOf(cell).remaining > 0 && RunSeconds(cell) > 0
                            ? FormatSeconds(RunSeconds(cell))
                            : "-");
      if (external) columns.push_back("  " + CommandOf(shown));
      print(cell.Name(), columns);
    }
  }

  // Of the largest runs that would go side by side, and how many those are.
  std::pair<int64_t, int> TrainingBytes() const {
    std::vector<int64_t> bytes;
    for (const Cell* cell : sweep_.CoveredCells()) {
      for (const Candidate& candidate : cell->candidates) {
        bytes.insert(bytes.end(), std::min<int64_t>(StateOf(*cell).remaining, pool_.workers),
                     WorkerBytes(sweep_.study, candidate));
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
  double TrainingSeconds(int workers, absl::FunctionRef<int64_t(const CellState&)> count) const {
    std::vector<double> runs;
    for (const Cell* cell : sweep_.CoveredCells())
      runs.insert(runs.end(), count(StateOf(*cell)), RunSeconds(*cell));
    std::ranges::sort(runs, std::greater());
    std::vector<double> busy(std::max(workers, 1));
    for (const double seconds : runs) *std::ranges::min_element(busy) += seconds;
    return std::ranges::max(busy);
  }

  // Checks, and timings before and after training.
  double OtherSeconds(const std::vector<const Candidate*>& unchecked) const {
    const auto timing = [&](const Candidate* one) {
      return std::max(kSecondsPerTiming, kStepsPerTiming * PaceOf(*one->cell).step_seconds);
    };
    double seconds = sweep_.study.loading_seconds;
    for (const Candidate* one : unchecked)
      seconds += kStepsPerCheck * PaceOf(*one->cell).step_seconds / pool_.workers;
    for (const Candidate* one : AssignSteps(sweep_.study, sweep_.store()))
      seconds += kTimingsPerBudget * timing(one);
    for (const TimingGroup& group : UntimedGroups(sweep_)) {
      for (const Candidate* one : group) seconds += timing(one);
    }
    return seconds;
  }

 private:
  const CellState& StateOf(const Cell& cell) const { return decision_.cells[cell.index]; }

  std::string CommandOf(const Candidate& candidate) const {
    const auto words = FillPlaceholders(sweep_.options.program, candidate.setup->settings,
                                        {{"task", candidate.cell->task->written->name}});
    return absl::StrJoin(
        *words, " ", [](std::string* out, const std::string& word) { *out += ShellWord(word); });
  }

  void MeasureNext() {
    if (waiting_.empty()) return;
    const auto [turn, cell] = waiting_.extract(waiting_.begin()).value();
    if (turn > 0 && since_start_.seconds() > kMaxMeasuringSeconds) return;
    WorkerJob job =
        JobFor(sweep_.study, sweep_.options, "pace", cell->first(), kStepsInAMeasurement);
    job.request.Set("flops_per_step", cell->first().summary.flops_per_step);
    job.limits.silent_seconds += 1;
    job.on_done = [this, cell](const absl::StatusOr<Json>& answer) {
      if (answer.ok()) {
        measured_[cell->first().timing_id] = {(*answer)["step_seconds"].number().value_or(0),
                                              (*answer)["other_seconds"].number().value_or(0)};
      } else {
        sweep_.listener.Say(
            absl::StrCat("warning: ", cell->Name(), " failed: ", answer.status().message()));
      }
      MeasureNext();
    };
    sweep_.workers->Submit(job);
  }

  // If its model was not measured, the others of its table stand in, scaled by FLOPs.
  Pace PaceOf(const Cell& cell) const {
    if (const auto own = measured_.find(cell.first().timing_id); own != measured_.end())
      return own->second;
    Pace sum;
    double flops = 0;
    for (const Cell& other : sweep_.study.TableOf(cell)) {
      const auto pace = measured_.find(other.first().timing_id);
      if (pace == measured_.end()) continue;
      sum = {sum.step_seconds + pace->second.step_seconds,
             sum.other_seconds + pace->second.other_seconds};
      flops += other.first().summary.flops_per_step;
    }
    const double scale = flops > 0 ? cell.first().summary.flops_per_step / flops : 0;
    return {sum.step_seconds * scale, sum.other_seconds * scale};
  }

  double RunSeconds(const Cell& cell) const {
    if (sweep_.study.suite.external) {  // which only its stored runs can tell
      for (const CellState* state : {&StateOf(cell), &StateOf(*cell.baseline)}) {
        if (state->done > 0) return state->seconds / static_cast<double>(state->done);
      }
      return 0;
    }
    // A cell whose steps await a time budget will take as long as its baseline.
    const Cell& paced = cell.first().steps > 0 ? cell : *cell.baseline;
    return static_cast<double>(StateOf(paced).Shown(paced).steps) * PaceOf(paced).step_seconds +
           PaceOf(cell).other_seconds;
  }

  Sweep& sweep_;
  Decision decision_;
  const PoolOptions& pool_;
  std::set<std::pair<int64_t, const Cell*>> waiting_;  // by turn
  std::map<std::string, Pace> measured_;               // by timing id
  Stopwatch since_start_;
};

}  // namespace

absl::Status ForecastSweep(Sweep& sweep) {
  std::vector<const Candidate*> unchecked;
  for (const auto& [id, candidates] : RecallChecks(sweep)) unchecked.push_back(candidates.front());
  Forecast forecast(sweep);
  const absl::Status fits = RefuseOversized(sweep);
  if (fits.ok()) {
    ABSL_RETURN_IF_ERROR(forecast.Measure());
  }
  forecast.PrintRows();
  std::cout << "\n" << sweep.Summary(forecast.decision()) << "\n";

  const auto [training_bytes, workers] = forecast.TrainingBytes();
  const Suite& suite = sweep.study.suite;
  if (!suite.external) {
    const int64_t bytes = ResidentBytes(getpid()) + std::max(training_bytes, TimingBytes(sweep));
    std::cout << "Peak memory: " << FormatBytes(bytes) << ", with " << Counted(workers, "worker")
              << ".\n";
  }
  ABSL_RETURN_IF_ERROR(fits);

  const auto time_for = [&](absl::FunctionRef<int64_t(const CellState&)> count) {
    return forecast.OtherSeconds(unchecked) + forecast.TrainingSeconds(workers, count);
  };
  const double seconds = time_for([](const CellState& state) { return state.remaining; });
  const bool unknown = seconds == 0 && workers > 0;
  std::cout << "Expected time: "
            << (unknown ? "unknown until a run has ended" : FormatSeconds(seconds)) << ".\n";
  if (suite.in_rounds && sweep.options.scope.confirm.empty() && workers > 0 && !unknown) {
    const double longest = time_for([&](const CellState& state) {
      return state.remaining > 0 ? state.remaining + suite.seeds - std::ssize(state.runs) : 0;
    });
    std::cout << "That is for this round. If no row settles before " << Counted(suite.seeds, "seed")
              << ", all take " << FormatSeconds(longest) << ".\n";
  }
  if (std::ranges::any_of(forecast.decision().next,
                          [](const RunRequest& run) { return run.purpose == Purpose::kTuning; })) {
    std::cout << "Tuning adds runs where the best rate is at an edge of the grid, or the choice is "
                 "close.\n";
  }
  return absl::OkStatus();
}

}  // namespace ablate
