#ifndef HARNESS_CLI_SWEEP_FLAGS_H_
#define HARNESS_CLI_SWEEP_FLAGS_H_

#include <vector>

#include "absl/status/status.h"
#include "harness/cli/command.h"
#include "harness/execute/options.h"
#include "results/store/plan.h"

namespace ablate {

// `flags` and those that `run` and `confirm` share: where and how runs are done.
std::vector<Flag> WithSweepFlags(std::vector<Flag> flags);

// Completes `options` from the shared flags, and does what they say.
absl::Status LaunchSweep(const Arguments& arguments, SweepOptions options);

}  // namespace ablate

#endif  // HARNESS_CLI_SWEEP_FLAGS_H_
