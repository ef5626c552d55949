#ifndef BASE_TEXT_ENCODING_H_
#define BASE_TEXT_ENCODING_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace ablate {

struct DecodedText {
  std::string text;            // UTF-8 with no byte order mark and "\n" between lines
  std::string converted_from;  // "UTF-16LE", "Windows-1252" and so on; empty if it was UTF-8
};

// Turns a file as people save it into text: UTF-8, UTF-16 or UTF-32, else Windows-1252, with any
// line ends. Binary data and damaged or mixed encodings are InvalidArgument, naming `file` and the
// line.
absl::StatusOr<DecodedText> DecodeText(std::string bytes, std::string_view file);

// The same, a block at a time, for text that should not be held whole. Returns `converted_from`.
absl::StatusOr<std::string> DecodeInBlocks(std::string_view bytes, std::string_view file,
                                           absl::FunctionRef<void(std::string_view)> sink);

bool IsUtf8(std::string_view bytes);

// Removes the first character of a UTF-8 `text` that is not empty. Negative if it is malformed.
int32_t TakeCodePoint(std::string_view& text);

}  // namespace ablate

#endif  // BASE_TEXT_ENCODING_H_
