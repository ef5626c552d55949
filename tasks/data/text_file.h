#ifndef TASKS_DATA_TEXT_FILE_H_
#define TASKS_DATA_TEXT_FILE_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tasks/data/shared_text.h"

namespace ablate {

// The text in a file's unpacked bytes, however it was saved: in UTF-8 with composed accents, with
// lines that end in LF, and without the blank lines or line end that close it. `name` is for
// errors, and for the note about another encoding. An error says what a binary file seems to be.
absl::StatusOr<SharedText> TextOfBytes(const SharedText& bytes, std::string_view name,
                                       std::vector<std::string>& notes);

// The last part of a path, by which notes name a file.
inline std::string_view FileName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace ablate

#endif  // TASKS_DATA_TEXT_FILE_H_
