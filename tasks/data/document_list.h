#ifndef TASKS_DATA_DOCUMENT_LIST_H_
#define TASKS_DATA_DOCUMENT_LIST_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "tasks/data/cache/shared_text.h"

namespace ablate {

// One split's documents end to end: files with a line break between them, records with a separator,
// and rows of token ids, each id an int32_t, with nothing.
struct Documents {
  SharedText text;
  SharedText starts;         // of each, in bytes, as uint64_t
  bool is_borrowed = false;  // whether `text` may be mapped from a user's file, which can change

  // Each comes with the separator that follows it, if any.
  void ForEach(absl::FunctionRef<void(std::string_view document)> visit) const;

  // The bytes from `begin` to `end`, of which the first starts a document.
  absl::StatusOr<Documents> Part(size_t begin, size_t end) const;
};

struct DocumentWriter {
  Spool text;
  Spool starts;

  void Start() { starts.Write<uint64_t>(text.size()); }
  // These pass over an empty one.
  void Add(std::string_view document, char separator = '\n');
  void AddIds(std::span<const int32_t> ids, bool starts_document = true);
  absl::StatusOr<Documents> Finish();
};

inline std::span<const int32_t> IdsIn(std::string_view bytes) {
  return {reinterpret_cast<const int32_t*>(bytes.data()), bytes.size() / sizeof(int32_t)};
}

}  // namespace ablate

#endif  // TASKS_DATA_DOCUMENT_LIST_H_
