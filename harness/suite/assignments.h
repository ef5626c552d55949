#ifndef HARNESS_SUITE_ASSIGNMENTS_H_
#define HARNESS_SUITE_ASSIGNMENTS_H_

#include <span>
#include <string>

#include "absl/status/status.h"
#include "harness/config/node.h"

namespace ablate {

// Applies `--set a.b=c` to a suite as written. An item of a list is addressed by its name. A change
// under `model` or `training` replaces each task's and size's own value, and is made first.
absl::Status ApplyAssignments(std::span<const std::string> assignments, Node& suite);

}  // namespace ablate

#endif  // HARNESS_SUITE_ASSIGNMENTS_H_
