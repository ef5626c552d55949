#ifndef HARNESS_SUITE_SUITE_TASKS_H_
#define HARNESS_SUITE_SUITE_TASKS_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/config/node.h"
#include "harness/suite/suite.h"

namespace ablate {

// Reads a suite's `tasks`, and keeps those `wanted` (all, if none is) with those that they start
// from. The order is the file's, except that a task follows the one that it starts from.
absl::StatusOr<std::vector<SuiteTask>> ReadSuiteTasks(const Node& tasks,
                                                      std::span<const std::string> wanted);

}  // namespace ablate

#endif  // HARNESS_SUITE_SUITE_TASKS_H_
