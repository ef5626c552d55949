#include "harness/sweep/forecast.h"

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
#include "harness/run/pace.h"
#include "harness/run/stopwatch.h"
#include "harness/sweep/amounts.h"
#include "harness/sweep/step_times.h"
#include "harness/sweep/survey.h"
#include "harness/sweep/sweep.h"
#include "harness/sweep/tuning.h"
#include "results/document/wording.h"

namespace ablate {
namespace {

constexpr double kMostMeasuringSeconds = 20;  // after which rows go by their FLOPs
constexpr double kStepsInAMeasurement = 10;
constexpr double kStepsPerCheck = 10;
constexpr double kSecondsPerTiming = 0.3;  // MeasureStepMs, of a small model
constexpr double kStepsPerTiming = 10;     // and of a large one
constexpr double kTimingsPerBudget = 6;

class Forecast {
 public:
  Forecast(Sweep& sweep, const Agenda& agenda)
      : sweep_(sweep), study_(sweep.study()), agenda_(agenda) {}

  // One row of each task and size in turn, as many at once as there will be workers.
  absl::Status Measure() {
    std::map<size_t, int64_t> turns;  // by baseline
    std::set<std::string> seen;
    for (const size_t row : sweep_.rows()) {
      const StudyRow& known = study_.rows[row];
      if (agenda_.RunsLeft(row) > 0 && known.trainable() &&
          seen.insert(known.cell.timing_id).second) {
        waiting_.emplace(turns[study_.grid.baseline(row)]++, row);
      }
    }
    for (int worker = 0; worker < sweep_.crew().workers(); ++worker) MeasureNext();
    return sweep_.crew().Wait();
  }

  void PrintRows() const {
    size_t width = 0;
    for (const size_t row : sweep_.rows()) width = std::max(width, study_.grid.Name(row).size());
    const auto print = [width](std::string_view name, const std::vector<std::string>& cells) {
      std::cout << absl::StrFormat("%-*s", width, name);
      for (const std::string& cell : cells) std::cout << absl::StrFormat(" %10s", cell);
      std::cout << "\n";
    };
    print("", {"stored", "to train", "steps", "parameters", "memory", "each run"});
    for (const size_t row : sweep_.rows()) {
      const StudyRow& known = study_.rows[row];
      if (!known.trainable()) {
        const char* const status = known.cell.status == CellStatus::kInvalid ? "invalid" : "n/a";
        print(study_.grid.Name(row),
              {known.failure.empty() ? absl::StrCat(status, ": ", known.cell.reason)
                                     : absl::StrCat("fails: ", known.failure)});
        continue;
      }
      print(study_.grid.Name(row),
            {absl::StrCat(agenda_.RunsDone(row)), absl::StrCat(agenda_.RunsLeft(row)),
             known.cell.steps > 0 ? absl::StrCat(known.cell.steps) : "by time",
             absl::StrCat(known.cell.parameters), FormatBytes(study_.WorkerBytes(row)),
             RunSeconds(row) > 0 ? FormatSeconds(RunSeconds(row)) : "-"});
    }
  }

  // Of the largest runs that would go side by side, and how many those are.
  std::pair<int64_t, int> PeakBytes() const {
    std::vector<int64_t> bytes;
    for (const size_t row : sweep_.rows()) {
      bytes.insert(bytes.end(), std::min<int64_t>(agenda_.RunsLeft(row), sweep_.crew().workers()),
                   study_.WorkerBytes(row));
    }
    std::ranges::sort(bytes, std::greater());
    int64_t total = 0;
    int workers = 0;
    for (const int64_t more : bytes) {
      if (workers == sweep_.crew().workers() ||
          (workers > 0 && total + more > sweep_.crew().memory_bytes()))
        break;
      total += more;
      ++workers;
    }
    return {total, workers};
  }

  // Longest first, each to the worker that is free soonest.
  double TrainingSeconds(int workers) const {
    std::vector<double> runs;
    for (const size_t row : sweep_.rows())
      runs.insert(runs.end(), agenda_.RunsLeft(row), RunSeconds(row));
    std::ranges::sort(runs, std::greater());
    std::vector<double> busy(std::max(workers, 1));
    for (const double seconds : runs) *std::ranges::min_element(busy) += seconds;
    return std::ranges::max(busy);
  }

  double CheckSeconds(const std::vector<size_t>& rows) const {
    double seconds = 0;
    for (const size_t row : rows) seconds += kStepsPerCheck * PaceOf(row).step_seconds;
    return seconds / sweep_.crew().workers();
  }

  double TimingSeconds(const std::vector<size_t>& rows) const {
    double seconds = 0;
    for (const size_t row : rows)
      seconds += std::max(kSecondsPerTiming, kStepsPerTiming * PaceOf(row).step_seconds);
    return seconds;
  }

 private:
  void MeasureNext() {
    if (waiting_.empty()) return;
    const auto [turn, row] = waiting_.extract(waiting_.begin()).value();
    if (turn > 0 && since_start_.seconds() > kMostMeasuringSeconds) return;
    sweep_.crew().Send({.name = "pace",
                        .row = row,
                        .details = {{"steps", study_.grid.setup(row).training.steps},
                                    {"flops_per_step", study_.rows[row].cell.flops_per_step}},
                        .quiet_steps = kStepsInAMeasurement,
                        .quiet_seconds = 1,
                        .on_done = [this, row](const absl::StatusOr<Json>& answer) {
                          if (answer.ok()) {
                            measured_[row] = {(*answer)["step_seconds"].number().value_or(0),
                                              (*answer)["other_seconds"].number().value_or(0)};
                          } else {
                            sweep_.progress().Say(
                                absl::StrCat("warning: ", study_.grid.Name(row),
                                             " failed: ", answer.status().message()));
                          }
                          MeasureNext();
                        }});
  }

  // If the row was not measured, the others of its task and size stand in, scaled by FLOPs.
  Pace PaceOf(size_t row) const {
    if (const auto own = measured_.find(row); own != measured_.end()) return own->second;
    Pace sum;
    double flops = 0;
    for (const auto& [other, pace] : measured_) {
      if (study_.grid.baseline(other) != study_.grid.baseline(row)) continue;
      sum = {sum.step_seconds + pace.step_seconds, sum.other_seconds + pace.other_seconds};
      flops += study_.rows[other].cell.flops_per_step;
    }
    const double scale = flops > 0 ? study_.rows[row].cell.flops_per_step / flops : 0;
    return {sum.step_seconds * scale, sum.other_seconds * scale};
  }

  // A row whose steps await a time budget will take as long as its baseline.
  double RunSeconds(size_t row) const {
    if (agenda_.RunsLeft(row) == 0) return 0;
    const size_t paced = study_.rows[row].cell.steps > 0 ? row : study_.grid.baseline(row);
    return static_cast<double>(study_.rows[paced].cell.steps) * PaceOf(paced).step_seconds +
           PaceOf(row).other_seconds;
  }

  Sweep& sweep_;
  const Study& study_;
  const Agenda& agenda_;
  std::set<std::pair<int64_t, size_t>> waiting_;  // turn, row
  std::map<size_t, Pace> measured_;
  Stopwatch since_start_;
};

}  // namespace

absl::Status ForecastSweep(SweepRequest request) {
  const Stopwatch stopwatch;
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Sweep> sweep, Sweep::Open(std::move(request)));
  sweep->TellOfData();
  Study& study = sweep->study();
  const std::vector<size_t> unchecked = RecallChecks(sweep->rows(), study);
  const std::vector<size_t> unbudgeted = AssignSteps(sweep->rows(), study);
  const Agenda agenda = sweep->NewAgenda(Agenda::Failures::kRetry);
  double seconds = stopwatch.seconds();

  Forecast forecast(*sweep, agenda);
  const absl::Status fits = RefuseOversized(sweep->rows(), study, sweep->crew());
  if (fits.ok()) {
    ABSL_RETURN_IF_ERROR(forecast.Measure());
  }
  forecast.PrintRows();
  const auto [peak_bytes, workers] = forecast.PeakBytes();
  std::cout << "\n"
            << sweep->Summary(agenda) << "\nPeak memory: " << FormatBytes(peak_bytes) << ", with "
            << Counted(workers, "worker") << ".\n";
  ABSL_RETURN_IF_ERROR(fits);

  seconds += forecast.CheckSeconds(unchecked) +
             kTimingsPerBudget * forecast.TimingSeconds(unbudgeted) +
             forecast.TrainingSeconds(workers);
  for (const std::vector<size_t>& group : UntimedGroups(sweep->rows(), study))
    seconds += forecast.TimingSeconds(group);
  std::cout << "Expected time: " << FormatSeconds(seconds) << ".\n";
  if (std::ranges::any_of(agenda.OpenGoals(),
                          [](const Goal& goal) { return goal.kind == Goal::Kind::kRate; })) {
    std::cout << "Tuning adds up to " << kMostExtensions
              << " runs to each row whose best rate is at an edge of the grid.\n";
  }
  return absl::OkStatus();
}

}  // namespace ablate
