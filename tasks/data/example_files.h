#ifndef TASKS_DATA_EXAMPLE_FILES_H_
#define TASKS_DATA_EXAMPLE_FILES_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tasks/data/examples.h"
#include "tasks/data/source.h"

namespace ablate {

// The examples in one split's `files`, with their values cleaned. Rows without a text or an answer
// are dropped and counted in `notes`.
absl::StatusOr<std::vector<TextExample>> ReadExampleFiles(const DataSource& source,
                                                          std::span<const std::string> files,
                                                          const ExampleColumns& columns,
                                                          std::vector<std::string>& notes);

}  // namespace ablate

#endif  // TASKS_DATA_EXAMPLE_FILES_H_
