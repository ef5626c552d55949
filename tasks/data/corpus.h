#ifndef TASKS_DATA_CORPUS_H_
#define TASKS_DATA_CORPUS_H_

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tasks/data/source.h"
#include "tasks/data/text_file.h"

namespace ablate {

// Running text in three splits.
struct Corpus {
  std::array<SharedText, 3> parts;  // by DataPart; validation may be empty
  std::string hash;
  std::vector<std::string> notes;
};

// Reads files and folders. A missing split is cut from the end of train, between files if there
// are enough of them.
absl::StatusOr<Corpus> LoadCorpus(const DataSource& source);

// The first start of a word at or soon after `offset`, or failing that of a character.
size_t WordBoundary(std::string_view text, size_t offset);

// All of `text` if it fits in `bytes`; otherwise about that much, in evenly spaced passages of
// about `passage_bytes`.
std::vector<std::string_view> SamplePassages(std::string_view text, size_t bytes,
                                             size_t passage_bytes);

}  // namespace ablate

#endif  // TASKS_DATA_CORPUS_H_
