#ifndef BASE_FILES_H_
#define BASE_FILES_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace ablate {

// Errors name the path and the system's cause.
absl::StatusOr<std::string> ReadFile(const std::string& path);

// Replaces `path` whole or not at all, creating its folders. Safe among processes and hosts.
absl::Status WriteFileAtomically(const std::string& path, std::string_view content);

}  // namespace ablate

#endif  // BASE_FILES_H_
