#ifndef TASKS_DATA_DOCUMENTS_H_
#define TASKS_DATA_DOCUMENTS_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tasks/data/document_list.h"
#include "tasks/data/source.h"

namespace ablate {

inline constexpr int64_t kMaxVocabulary = 1 << 20;

// `fields` hold the text of a record. With none given, it is in `text`.
absl::StatusOr<Documents> ReadDocuments(const DataSource& source, DataPart part,
                                        std::span<const std::string> fields,
                                        std::vector<Note>& notes);

// The same of token ids, less those that an attention_mask hides. In records they are lists, by
// default in `input_ids`. Each must be below `vocabulary`.
absl::StatusOr<Documents> ReadTokenFiles(const DataSource& source, DataPart part,
                                         std::span<const std::string> fields, int64_t vocabulary,
                                         std::vector<Note>& notes);

}  // namespace ablate

#endif  // TASKS_DATA_DOCUMENTS_H_
