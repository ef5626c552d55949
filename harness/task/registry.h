#ifndef HARNESS_TASK_REGISTRY_H_
#define HARNESS_TASK_REGISTRY_H_

#include <memory>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/registry.h"
#include "harness/config/options.h"
#include "harness/task/task.h"

namespace ablate {

struct TaskSetting {
  Architecture architecture = Architecture::kDecoder;
  std::string folder;  // the suite file's, to which paths in options are relative

  // For transfer: the task whose weights this one starts from, and whose tokenizer it must use.
  // It outlives this task.
  const Task* pretraining = nullptr;
  // For the runs of a plan of version 1 or 2, whose weights fit only the data as it was read then:
  // with its overlap and padding, and with no guess refused.
  bool old_data_rules = false;
};

struct TaskKind {
  std::string_view name;
  std::string_view summary;
  std::vector<OptionSpec> options;
  // Reads the data, fetching it if need be. Bad options, data or architecture: InvalidArgument.
  absl::StatusOr<std::unique_ptr<Task>> (*load)(const Options&, const TaskSetting&) = nullptr;
  std::string_view source_file;  // set on registration
};

// Call at namespace scope: `const bool kRegistered = RegisterTaskKind({.name = "recall", ...});`
inline bool RegisterTaskKind(TaskKind kind,
                             std::source_location where = std::source_location::current()) {
  return Registry<TaskKind>::Add(std::move(kind), where);
}

}  // namespace ablate

#endif  // HARNESS_TASK_REGISTRY_H_
