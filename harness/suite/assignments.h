#ifndef HARNESS_SUITE_ASSIGNMENTS_H_
#define HARNESS_SUITE_ASSIGNMENTS_H_

#include <span>
#include <string>

#include "absl/status/status.h"
#include "harness/config/node.h"

namespace ablate {

// Applies `--set a.b=c` to a suite as written. An item of a list is addressed by its name. A change
// under `model` or `training` also reaches each task and size, unless another names that one.
absl::Status ApplyAssignments(std::span<const std::string> assignments, Node& suite);

}  // namespace ablate

#endif  // HARNESS_SUITE_ASSIGNMENTS_H_
