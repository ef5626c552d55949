#ifndef TASKS_DATA_EXAMPLES_H_
#define TASKS_DATA_EXAMPLES_H_

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tasks/data/example_list.h"
#include "tasks/data/source.h"

namespace ablate {

// Which columns of a table hold what.
struct ExampleColumns {
  std::vector<std::string> texts;
  std::vector<std::string> answers;
  bool labels = false;  // whether the answer is a class
};

struct ExampleSplits {
  std::array<ExampleList, 3> parts;  // by DataPart; validation may be empty
  std::string hash;
  std::vector<Note> notes;
  std::string cache_folder;  // for DeriveOnce, on what follows from train
};

// Reads examples in any format. A missing split is cut from train by a hash of the texts, so equal
// texts stay together. What is held out leaves train (guards/overlap.h). Held-out rows that give
// one source several references become one example. Each held-out split is then thinned to a fixed
// `most_held_out` examples.
absl::StatusOr<ExampleSplits> LoadExamples(const DataSource& source, const ExampleColumns& columns,
                                           int64_t most_held_out);

// The examples in one split's files, with their values cleaned. Rows without a text or an answer
// are dropped and counted in `notes`.
absl::StatusOr<ExampleList> ReadExampleFiles(const DataSource& source, DataPart part,
                                             const ExampleColumns& columns,
                                             std::vector<Note>& notes);

}  // namespace ablate

#endif  // TASKS_DATA_EXAMPLES_H_
