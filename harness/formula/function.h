#ifndef HARNESS_FORMULA_FUNCTION_H_
#define HARNESS_FORMULA_FUNCTION_H_

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/formula/host.h"
#include "harness/formula/value.h"

namespace ablate::formula {

class Call;

// A function of the language. One whose name starts with no letter serves the syntax: "[]", ".T".
struct Builtin {
  // As in Python: "cat|concat(tensors, dim=0)", where later names are aliases. A last parameter
  // *name takes the remaining arguments as one tuple.
  std::string_view signature;
  std::string_view summary;
  Value (*run)(Call& call);
  Service needs = Service::kNone;
};

// A Builtin with its signature taken apart.
struct FunctionInfo : Builtin {
  struct Parameter {
    std::string_view name;
    std::optional<Value> fallback;
  };

  // Whether its first name is among these.
  bool Is(std::initializer_list<std::string_view> candidates) const {
    return std::ranges::count(candidates, names.front()) > 0;
  }

  // Whether it only moves, repeats or picks the numbers of its first argument.
  bool Rearranges() const { return group == "Layout" || group == "Parts"; }

  std::string_view group;
  std::vector<std::string_view> names;
  std::vector<Parameter> parameters;
  bool variadic = false;
};

// In the order of `ablate list ops`.
const std::vector<FunctionInfo>& Functions();

// Null if there is none.
const FunctionInfo* FindFunction(std::string_view name);

// The groups, one in each file of functions/.
std::vector<Builtin> ArithmeticFunctions();
std::vector<Builtin> ActivationFunctions();
std::vector<Builtin> ReductionFunctions();
std::vector<Builtin> ProductFunctions();
std::vector<Builtin> LayoutFunctions();
std::vector<Builtin> IndexingFunctions();
std::vector<Builtin> CreationFunctions();
std::vector<Builtin> ModelFunctions();

}  // namespace ablate::formula

#endif  // HARNESS_FORMULA_FUNCTION_H_
