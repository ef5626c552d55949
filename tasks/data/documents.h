#ifndef TASKS_DATA_DOCUMENTS_H_
#define TASKS_DATA_DOCUMENTS_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tasks/data/source.h"

namespace ablate {

// Stands between records in a text, and becomes the end token. UTF-8 never has this byte.
inline constexpr char kDocumentSeparator = '\xFF';

// One split's documents end to end: files with a line break between them, records with a separator.
struct Documents {
  SharedText text;
  SharedText starts;  // of each, as uint64_t
};

// `fields` hold the text of a record. With none given, it is in `text`.
absl::StatusOr<Documents> ReadDocuments(const DataSource& source, DataPart part,
                                        std::span<const std::string> fields,
                                        std::vector<std::string>& notes);

}  // namespace ablate

#endif  // TASKS_DATA_DOCUMENTS_H_
