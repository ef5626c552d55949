#ifndef TASKS_DATA_FORMATS_JSON_TEXT_H_
#define TASKS_DATA_FORMATS_JSON_TEXT_H_

#include <cstddef>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/json.h"

namespace ablate {

// The size of the string with which `text` starts, or npos if it does not close on its line.
size_t JsonStringSize(std::string_view text);

// The size of the object or array with which `text` starts. If that never closes, enough for the
// parser to find the fault.
size_t JsonValueSize(std::string_view text);

// Json::Parse, of all that Python's json writes. NaN, Infinity and what is nested too deep become
// null, half a surrogate pair becomes U+FFFD, and an integer beyond 64 bits its digits as a text.
absl::StatusOr<Json> ParseJsonRecord(std::string_view text);

}  // namespace ablate

#endif  // TASKS_DATA_FORMATS_JSON_TEXT_H_
