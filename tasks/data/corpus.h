#ifndef TASKS_DATA_CORPUS_H_
#define TASKS_DATA_CORPUS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tasks/data/source.h"

namespace ablate {

// Running text, or token ids as int32_t, in three splits.
struct Corpus {
  std::array<SharedText, 3> parts;  // by DataPart; validation may be empty
  std::string hash;
  std::vector<Note> notes;
  std::string cache_folder;  // for DeriveOnce, on what follows from `parts`
  int64_t largest_id = 0;
};

struct CorpusRequest {
  std::vector<std::string> fields;  // of a record, which hold its text; none for the default
  int64_t id_limit = 0;             // if the files hold token ids, what each must be below
};

// A missing split is cut from the end of train, between documents if there are enough of them.
// Then what is held out leaves train (guards/overlap.h).
absl::StatusOr<Corpus> LoadCorpus(const DataSource& source, const CorpusRequest& request = {});

// The first start of a word at or soon after `offset`, or failing that of a character.
size_t WordBoundary(std::string_view text, size_t offset);

// All of `text` if it fits in `bytes`; otherwise about that much, in evenly spaced passages of
// about `passage_bytes`.
std::vector<std::string_view> SamplePassages(std::string_view text, size_t bytes,
                                             size_t passage_bytes);

}  // namespace ablate

#endif  // TASKS_DATA_CORPUS_H_
