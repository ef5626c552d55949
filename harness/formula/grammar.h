#ifndef HARNESS_FORMULA_GRAMMAR_H_
#define HARNESS_FORMULA_GRAMMAR_H_

#include <string_view>
#include <vector>

#include "harness/formula/syntax.h"

namespace ablate::formula {

// The terms leave one value on the stack: the result. Throws TextError.
std::vector<Term> Parse(std::string_view text);

}  // namespace ablate::formula

#endif  // HARNESS_FORMULA_GRAMMAR_H_
