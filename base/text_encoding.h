#ifndef BASE_TEXT_ENCODING_H_
#define BASE_TEXT_ENCODING_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace ablate {

// Turns a file into UTF-8 with no byte order mark and "\n" between lines. It is read in the
// encoding that its byte order mark says, or else in `encoding`, or else as UTF-8. Anything that is
// not such text is InvalidArgument: "file:line: cause; remedy".
absl::StatusOr<std::string> DecodeText(std::string bytes, std::string_view file,
                                       std::string_view encoding = "",
                                       std::string_view remedy = "save it as UTF-8");

// The same, a block at a time, for text that should not be held whole.
absl::Status DecodeInBlocks(std::string_view bytes, std::string_view file,
                            std::string_view encoding, std::string_view remedy,
                            absl::FunctionRef<void(std::string_view)> sink);

// Whether it names one, as "windows-1251", "latin1" and "Shift_JIS" do.
bool IsEncoding(const std::string& name);

bool IsUtf8(std::string_view bytes);

// Removes the first character of a UTF-8 `text` that is not empty. Negative if it is malformed.
int32_t TakeCodePoint(std::string_view& text);

}  // namespace ablate

#endif  // BASE_TEXT_ENCODING_H_
