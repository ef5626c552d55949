#ifndef HARNESS_SWEEP_STEP_TIMES_H_
#define HARNESS_SWEEP_STEP_TIMES_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "harness/sweep/crew.h"
#include "harness/sweep/progress.h"
#include "harness/sweep/study.h"

namespace ablate {

// Gives each row the steps that the suite's budget allows it, as far as that is known: a time
// budget needs a measurement, kept in the folder, and a row without one keeps 0 steps. Returns
// those rows.
std::vector<size_t> AssignSteps(const std::vector<size_t>& rows, Study& study);

// The same, making the measurements that are missing.
absl::Status MeasureAndAssignSteps(const std::vector<size_t>& rows, Study& study, Crew& crew,
                                   Progress& progress);

// The rows whose step time the table still needs, in groups that are to be timed together. With
// `on_any_machine`, a time from another type of machine will do.
std::vector<std::vector<size_t>> UntimedGroups(const std::vector<size_t>& rows, const Study& study,
                                               bool on_any_machine = false);

// Measures and keeps them, in one worker while the others rest. A failure is only a warning.
absl::Status TimeRows(const std::vector<size_t>& rows, const Study& study, Crew& crew,
                      Progress& progress);

}  // namespace ablate

#endif  // HARNESS_SWEEP_STEP_TIMES_H_
