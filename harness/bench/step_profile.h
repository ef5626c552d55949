#ifndef HARNESS_BENCH_STEP_PROFILE_H_
#define HARNESS_BENCH_STEP_PROFILE_H_

#include <string>

#include "harness/bench/step_time.h"

namespace ablate {

// Trains on one thread for about `seconds`, and tabulates where a step goes, by op and by
// component.
std::string ProfileStep(const StepCase& step_case, double seconds);

}  // namespace ablate

#endif  // HARNESS_BENCH_STEP_PROFILE_H_
