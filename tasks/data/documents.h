#ifndef TASKS_DATA_DOCUMENTS_H_
#define TASKS_DATA_DOCUMENTS_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tasks/data/source.h"

namespace ablate {

inline constexpr int64_t kMaxVocabulary = 1 << 20;

// One split's documents end to end: files with a line break between them, records with a separator.
struct Documents {
  SharedText text;
  SharedText starts;  // of each, as uint64_t
};

// `fields` hold the text of a record. With none given, it is in `text`.
absl::StatusOr<Documents> ReadDocuments(const DataSource& source, DataPart part,
                                        std::span<const std::string> fields,
                                        std::vector<Note>& notes);

// The same of token ids, each an int32_t, with `starts` in bytes. In records they are lists, by
// default in `input_ids`. Each must be below `vocabulary`; `largest` is raised to the largest.
absl::StatusOr<Documents> ReadTokenFiles(const DataSource& source, DataPart part,
                                         std::span<const std::string> fields, int64_t vocabulary,
                                         int64_t& largest, std::vector<Note>& notes);

}  // namespace ablate

#endif  // TASKS_DATA_DOCUMENTS_H_
