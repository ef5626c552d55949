#ifndef HARNESS_EXECUTE_STEP_TIMING_H_
#define HARNESS_EXECUTE_STEP_TIMING_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "harness/execute/sweep.h"

namespace ablate {

inline constexpr double kSecondsPerTiming = 0.3;  // MeasureStepMs, of a small model

// The candidates whose step times the table still needs, in groups that are timed together. Only
// times from one sitting compare well, so a table that lacks one is timed anew. With
// `on_any_machine`, a time from another type of machine will do.
using TimingGroup = std::vector<const Candidate*>;
std::vector<TimingGroup> UntimedGroups(Sweep& sweep, bool on_any_machine = false);

// About how long they take, if the models are small, and the most that their worker holds.
double TimingSeconds(Sweep& sweep);
int64_t TimingBytes(Sweep& sweep);

// These measure in one worker, with no other, and keep the results. A failure is only a warning.
absl::Status MeasureStepTimes(Sweep& sweep);
absl::Status MeasureBudgets(Sweep& sweep);

}  // namespace ablate

#endif  // HARNESS_EXECUTE_STEP_TIMING_H_
