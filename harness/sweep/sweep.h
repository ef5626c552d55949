#ifndef HARNESS_SWEEP_SWEEP_H_
#define HARNESS_SWEEP_SWEEP_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "harness/sweep/agenda.h"
#include "harness/sweep/crew.h"
#include "harness/sweep/goals.h"
#include "harness/sweep/progress.h"
#include "harness/sweep/request.h"
#include "harness/sweep/study.h"
#include "results/store/plan.h"

namespace ablate {

// One command's work on a results folder. Running here, forecasting and running on Slurm are
// different orders of the same steps.
class Sweep {
 public:
  // Reads the suite and its data, and describes its models. Writes nothing. With `only`, it knows
  // just enough of the suite to pursue that goal, and cannot plan or conclude.
  static absl::StatusOr<std::unique_ptr<Sweep>> Open(SweepRequest request,
                                                     std::optional<Goal> only = {});

  explicit Sweep(Study study) : study_(std::move(study)) {}

  Study& study() { return study_; }
  Crew& crew() { return *crew_; }
  Progress& progress() { return progress_; }
  const std::vector<size_t>& rows() const { return rows_; }  // that it trains

  // What the folder lacks now.
  Agenda NewAgenda(Agenda::Failures failures) { return {study_, goals_, failures, progress_}; }

  absl::Status CreateFolder() const;

  // Creates the folder, refuses models that do not fit, checks the others and settles their steps.
  absl::Status Prepare();

  // "quick: 42 runs to train, 6 stored."
  std::string Summary(const Agenda& agenda) const;

  // Prints the tasks' notes, such as the rows that were dropped.
  void TellOfData();

  // Prints those, the models that failed their checks, and the summary.
  void Announce(const Agenda& agenda);

  absl::Status SavePlan(Agenda& agenda);

  // Those of `rows()` whose step time the table shows, with their baselines.
  std::vector<size_t> RowsToTime(const Agenda& agenda) const;

  // Saves the plan, and writes and prints the report. Aborted if a check or a run failed.
  absl::Status Conclude(Agenda& agenda);

 private:
  absl::Status AdoptScreen();
  StoredPlan Plan(Agenda& agenda) const;
  absl::Status Verdict(const Agenda& agenda) const;

  Study study_;
  Progress progress_;
  std::unique_ptr<Crew> crew_;
  std::vector<Goal> goals_;
  std::vector<size_t> rows_;
  std::optional<StoredPlan> screen_;        // the plan that a confirmation adds to
  std::optional<StoredPlan> earlier_plan_;  // whose confirmations carry over
  bool has_planned_ = false;
};

// Does what the folder lacks on this machine, and reports.
absl::Status RunSweep(SweepRequest request);

}  // namespace ablate

#endif  // HARNESS_SWEEP_SWEEP_H_
