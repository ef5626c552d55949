#ifndef HARNESS_SWEEP_STEP_TIMING_H_
#define HARNESS_SWEEP_STEP_TIMING_H_

#include <vector>

#include "absl/status/status.h"
#include "harness/execute/workers.h"
#include "harness/search/policy.h"

namespace ablate {

inline constexpr double kSecondsPerTiming = 0.3;  // MeasureStepMs, of a small model

// Candidates that are timed together.
using TimingGroup = std::vector<const Candidate*>;

// Times steps in one worker, with no other, and keeps the results. A failure is only a warning.
class StepTimer {
 public:
  StepTimer(Study& study, Workers& workers) : study_(study), workers_(workers) {}

  // The candidates whose step times the table still needs. Only times from one sitting compare
  // well, so a table that lacks one is timed anew. With `on_any_machine`, a time from another type
  // of machine will do.
  std::vector<TimingGroup> Untimed(const Decision& decision, bool on_any_machine = false) const;
  // About how long they take, if the models are small, and the most that their worker holds.
  double Seconds(const Decision& decision) const;
  int64_t Bytes(const Decision& decision) const;

  absl::Status MeasureSteps(const Decision& decision) const;
  absl::Status MeasureBudgets() const;

 private:
  using Times = std::vector<std::vector<double>>;  // each candidate's repetitions, in ms

  absl::StatusOr<Times> MeasureMs(const TimingGroup& timed, int64_t threads, bool waits) const;
  std::vector<std::vector<size_t>> BatchesOf(const TimingGroup& group) const;

  Study& study_;
  Workers& workers_;
};

}  // namespace ablate

#endif  // HARNESS_SWEEP_STEP_TIMING_H_
