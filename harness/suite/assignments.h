#ifndef HARNESS_SUITE_ASSIGNMENTS_H_
#define HARNESS_SUITE_ASSIGNMENTS_H_

#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "harness/config/node.h"

namespace ablate {

// Applies `--set a.b=c` to a suite as written. An item of a list is addressed by its name. A change
// under `model`, `training` or `settings` replaces each task's and size's own value, and is made
// first.
absl::Status ApplyAssignments(std::span<const std::string> assignments, Node& suite);

// Sets a key under the suite's `model`, `training` or `settings`, and takes it from each task and
// size, and from `tune`.
absl::Status AssignEverywhere(std::string_view path, const Node& value, Node& suite);

// Sets the value at a dotted `path` below `parent`, making the maps on the way.
absl::Status AssignPath(std::string_view path, const Node& value, Node& parent);

}  // namespace ablate

#endif  // HARNESS_SUITE_ASSIGNMENTS_H_
