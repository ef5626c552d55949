#ifndef TASKS_DATA_EXAMPLE_FILES_H_
#define TASKS_DATA_EXAMPLE_FILES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tasks/data/examples.h"
#include "tasks/data/source.h"

namespace ablate {

// The examples in one split's files, with their values cleaned. Rows without a text or an answer
// are dropped and counted in `notes`.
absl::StatusOr<ExampleList> ReadExampleFiles(const DataSource& source, DataPart part,
                                             const ExampleColumns& columns,
                                             std::vector<std::string>& notes);

}  // namespace ablate

#endif  // TASKS_DATA_EXAMPLE_FILES_H_
