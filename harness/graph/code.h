#ifndef HARNESS_GRAPH_CODE_H_
#define HARNESS_GRAPH_CODE_H_

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"

namespace ablate::graph {

// Python that is being written. It may hold two kinds of mark:
//   - a reference to a value, which becomes a variable or the value's own expression;
//   - a constant, which becomes an argument if it differs among the uses of one piece of code.

std::string Reference(int value);
std::vector<int> ReferencesIn(std::string_view code);

// The value, if `code` is one reference and nothing else. Otherwise -1.
int SoleReference(std::string_view code);

// Puts an expression in place of each reference, with brackets where Python needs them.
std::string Substitute(std::string_view code, absl::FunctionRef<std::string(int value)> expression);

// The same for each {name}.
std::string Fill(std::string_view pattern,
                 absl::FunctionRef<std::string(std::string_view name)> expression);

// `name` is what it would be called as an argument.
std::string Marked(std::string_view name, std::string_view literal);
std::string Marked(std::string_view name, int64_t number);
std::string Marked(std::string_view name, double number);

struct MarkedConstant {
  std::string name, literal;
};
std::vector<MarkedConstant> ConstantsIn(std::string_view code);
std::string ReplaceConstants(
    std::string_view code,
    absl::FunctionRef<std::string(size_t place, const MarkedConstant&)> replace);

// Equal for pieces of code that differ only in their constants.
std::string Skeleton(std::string_view code);

// What pieces of one skeleton have in common.
struct SharedCode {
  std::string code;
  std::vector<std::string> parameters;              // with their types, as in "layer: int"
  std::vector<std::string> names;                   // the same without
  std::vector<std::vector<std::string>> arguments;  // for each piece, marked
};

// A constant that differs becomes a reference to parameter i, unless `choose` gives code for its
// literals in place of the empty string. No parameter gets one of the `taken` names.
SharedCode Share(std::span<const std::string> pieces, std::set<std::string> taken,
                 absl::FunctionRef<std::string(const std::vector<std::string>& literals)> choose);

std::set<std::string> WordsOf(std::string_view code);

// Enough digits for a float, or for a double if `exact`.
std::string RealLiteral(double number, bool exact = false);

// A valid name that is like `wanted`, and none of `taken`, a keyword or a name of the file's own.
std::string FreeName(std::string_view wanted, const std::set<std::string>& taken);

// `text` in quotes, whatever it holds.
std::string Docstring(std::string_view text);

std::string Indented(std::string_view lines);

// Without marks, and with long lines broken inside brackets.
std::string Finished(std::string_view code);

}  // namespace ablate::graph

#endif  // HARNESS_GRAPH_CODE_H_
