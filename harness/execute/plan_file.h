#ifndef HARNESS_EXECUTE_PLAN_FILE_H_
#define HARNESS_EXECUTE_PLAN_FILE_H_

#include "absl/status/status.h"
#include "harness/execute/sweep.h"

namespace ablate {

// For a confirmation, takes the statuses and the tuned settings from the folder's plan. Fresh seeds
// confirm a screen only if they train the very same models on the same data.
absl::Status AdoptScreen(Sweep& sweep);

// Writes down which runs make up the table. Every earlier confirmation stays in it.
absl::Status SavePlan(Sweep& sweep, const Decision& decision);

}  // namespace ablate

#endif  // HARNESS_EXECUTE_PLAN_FILE_H_
