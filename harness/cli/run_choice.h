#ifndef HARNESS_CLI_RUN_CHOICE_H_
#define HARNESS_CLI_RUN_CHOICE_H_

#include "absl/status/statusor.h"
#include "harness/cli/command.h"
#include "harness/sweep/stored_runs.h"

namespace ablate {

// The one run that DIR, --variant, --task, --size and --seed name. A flag may be left out where the
// plan has only one choice. For `text`, the defaults are the first task on running text and the
// largest size.
absl::StatusOr<RunChoice> ChooseRun(const Arguments& arguments, bool text = false);

// NotFound if that run did not end well.
absl::Status VisitOneRun(const RunChoice& choice,
                         absl::FunctionRef<absl::Status(const StoredRun&)> visit);

}  // namespace ablate

#endif  // HARNESS_CLI_RUN_CHOICE_H_
