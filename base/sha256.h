#ifndef BASE_SHA256_H_
#define BASE_SHA256_H_

#include <string>
#include <string_view>

namespace ablate {

// The digest as 64 lower-case hexadecimal digits.
std::string Sha256(std::string_view bytes);

}  // namespace ablate

#endif  // BASE_SHA256_H_
