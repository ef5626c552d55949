#include "tasks/data/document_list.h"

#include "absl/status/status_macros.h"

namespace ablate {

void Documents::ForEach(absl::FunctionRef<void(std::string_view)> visit) const {
  const std::span<const uint64_t> all = starts.As<uint64_t>();
  for (size_t i = 0; i < all.size(); ++i) {
    visit(text.view().substr(all[i], (i + 1 < all.size() ? all[i + 1] : text.size()) - all[i]));
  }
}

absl::StatusOr<Documents> Documents::Part(size_t begin, size_t end) const {
  Spool own;
  if (begin < end) own.Write<uint64_t>(0);
  for (const uint64_t start : starts.As<uint64_t>()) {
    if (start > begin && start < end) own.Write<uint64_t>(start - begin);
  }
  Documents part = {.text = text.Part(begin, end), .is_borrowed = is_borrowed};
  ABSL_ASSIGN_OR_RETURN(part.starts, own.Finish());
  return part;
}

void DocumentWriter::Add(std::string_view document, char separator) {
  if (document.empty()) return;
  if (text.size() > 0) text.Write(separator);
  Start();
  text.Append(document);
}

void DocumentWriter::AddIds(std::span<const int32_t> ids, bool starts_document) {
  if (ids.empty()) return;
  if (starts_document) Start();
  text.Append({reinterpret_cast<const char*>(ids.data()), ids.size_bytes()});
}

absl::StatusOr<Documents> DocumentWriter::Finish() {
  Documents documents;
  ABSL_ASSIGN_OR_RETURN(documents.text, text.Finish());
  ABSL_ASSIGN_OR_RETURN(documents.starts, starts.Finish());
  return documents;
}

}  // namespace ablate
