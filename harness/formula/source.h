#ifndef HARNESS_FORMULA_SOURCE_H_
#define HARNESS_FORMULA_SOURCE_H_

#include <string>
#include <string_view>

namespace ablate::formula {

// `text` with spaces in place of its comments, and of the line ends that do not end a statement.
// Throws TextError if it is too long, or its brackets nest too deep or do not match.
std::string JoinLines(std::string_view text);

}  // namespace ablate::formula

#endif  // HARNESS_FORMULA_SOURCE_H_
