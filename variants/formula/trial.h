#ifndef VARIANTS_FORMULA_TRIAL_H_
#define VARIANTS_FORMULA_TRIAL_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/model/site.h"
#include "variants/formula/definition.h"

// Running a formula on shapes alone, to find its faults and its needs before a model is built.
namespace ablate::formula {

using Numbers = std::map<std::string, double, std::less<>>;

// The sizes of kSizeNames at `site`, and the definition's constants.
Numbers NumbersAt(const Site& site, const Definition& definition);

// A size is whole, and a constant real.
Value NumberNamed(std::string_view name, const Numbers& numbers);

struct Lengths {
  int64_t batch = 1, length = 1, keys = length;
};

// For axes written as in points.h.
Shape ShapeFor(std::string_view axes, const Lengths& lengths, const Numbers& numbers);

// These two throw ShapeError, with the place in the suite.
Shape ShapeOfParameter(const ParameterDefinition& parameter, const Numbers& numbers);
Init InitFrom(const Formula& init, const Numbers& numbers);

// The parts that a formula calls for, each in the order of its uses.
struct Needs {
  struct Attention {
    int64_t heads, key_heads, head_width, window;
    double scale;
    bool operator==(const Attention&) const = default;
  };

  std::vector<int64_t> norm_widths, activation_widths;
  std::vector<Attention> attentions;
  int dropouts = 0;

  bool operator==(const Needs&) const = default;
};

struct Findings {
  Needs needs;
  int64_t min_length = 1;  // below which one of its slices would be empty
  bool decodes_stepwise = false;
};

// Tries short, odd and longest rows. Throws ShapeError, with the place in the suite.
Findings Try(const Site& site, const Definition& definition, const PointFormula& code);

}  // namespace ablate::formula

#endif  // VARIANTS_FORMULA_TRIAL_H_
