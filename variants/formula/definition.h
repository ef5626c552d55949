#ifndef VARIANTS_FORMULA_DEFINITION_H_
#define VARIANTS_FORMULA_DEFINITION_H_

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/formula/formula.h"
#include "harness/model/parameters.h"
#include "harness/model/registry.h"
#include "variants/formula/points.h"

namespace ablate::formula {

// The numbers that every formula, shape and init may use.
inline constexpr auto kSizeNames =
    std::to_array<std::string_view>({"width", "ffn_width", "heads", "kv_heads", "head_width",
                                     "layers", "layer", "max_length", "causal"});

struct ParameterDefinition {
  Node written;  // its key is its name
  std::vector<Formula> shape;
  std::optional<Formula> init;
  std::optional<ParameterRole> role;
};

struct PointFormula {
  const Point* point;
  Formula formula;
};

// A component of kind `formula` as the suite gives it, before it has a place in a model.
struct Definition {
  std::map<std::string, double, std::less<>> constants;
  std::vector<ParameterDefinition> parameters;
  std::map<std::string_view, PointFormula> formulas;  // by key
};

// What to register for `slot`. Its options hold a Definition; see Options::Compiled.
ComponentKind FormulaKind(Slot slot);

}  // namespace ablate::formula

#endif  // VARIANTS_FORMULA_DEFINITION_H_
