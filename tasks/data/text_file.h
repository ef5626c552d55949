#ifndef TASKS_DATA_TEXT_FILE_H_
#define TASKS_DATA_TEXT_FILE_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace ablate {

// Immutable text, which copies and parts share.
class SharedText {
 public:
  SharedText() = default;
  explicit SharedText(std::string text);
  SharedText(std::shared_ptr<const void> owner, std::string_view view);

  std::string_view view() const { return view_; }
  SharedText Part(size_t begin, size_t end) const;

 private:
  std::shared_ptr<const void> owner_;
  std::string_view view_;
};

// The text in a file's bytes, however it was saved: gunzipped, in UTF-8 with composed accents, with
// lines that end in LF, and without the blank lines or line end that close it. `name` is for
// errors, and for the note about another encoding.
absl::StatusOr<SharedText> TextOfBytes(std::string bytes, std::string_view name,
                                       std::vector<std::string>& notes);

// The same from a file. Of a large one that needs no conversion, processes share one snapshot.
absl::StatusOr<SharedText> ReadTextFile(const std::string& path, std::vector<std::string>& notes);

// The last part of a path, by which notes name a file.
inline std::string_view FileName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace ablate

#endif  // TASKS_DATA_TEXT_FILE_H_
