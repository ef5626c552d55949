#ifndef TESTS_HARNESS_PROVENANCE_HELPER_H_
#define TESTS_HARNESS_PROVENANCE_HELPER_H_

#include <source_location>
#include <string_view>

namespace ablate {

// A registry of one entry.
bool RememberFile(std::source_location where = std::source_location::current());
std::string_view RememberedFile();

}  // namespace ablate

#endif  // TESTS_HARNESS_PROVENANCE_HELPER_H_
