#ifndef HARNESS_FORMULA_SYNTAX_H_
#define HARNESS_FORMULA_SYNTAX_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace ablate::formula {

inline constexpr size_t kMaxFormulaBytes = 8192;
inline constexpr size_t kMaxNesting = 32;  // of brackets

// One step of a formula in postfix order, which is run on a stack and so needs no recursion.
// Operators, subscripts, attributes and methods are all calls: x.sum(1) + 2 is `x 1 sum 2 add`.
struct Term {
  enum class Kind : uint8_t { kNumber, kText, kName, kCall, kStore };

  Kind kind = Kind::kNumber;
  size_t offset = 0;  // in the text
  std::string text;   // kText's, or the name of a variable or a function, without its module
  double number = 0;

  // kCall: a keyword for each argument, empty if it goes by position.
  // kStore: the variables that take the value, or its items if there are several.
  std::vector<std::string> names;

  // How it was written.
  enum class Form : uint8_t { kPlain, kMethod, kOperator, kList };
  Form form = Form::kPlain;
  std::string module;     // the last before its name, such as "linalg" or "self"
  bool is_whole = false;  // a number without a point or an exponent
};

}  // namespace ablate::formula

#endif  // HARNESS_FORMULA_SYNTAX_H_
