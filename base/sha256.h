#ifndef BASE_SHA256_H_
#define BASE_SHA256_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace ablate {

// The digest as 64 lower-case hexadecimal digits.
std::string Sha256(std::string_view bytes);
absl::StatusOr<std::string> Sha256OfFile(const std::string& path);

}  // namespace ablate

#endif  // BASE_SHA256_H_
