#ifndef VARIANTS_FORMULA_POINTS_H_
#define VARIANTS_FORMULA_POINTS_H_

#include <string_view>
#include <vector>

#include "harness/formula/host.h"
#include "harness/model/config.h"

namespace ablate::formula {

// A shape is written with a letter for each axis: b batch, t length, s keys, o offsets of a key
// from a query, w width, h heads, g kv_heads, d head_width, and 1.
struct Input {
  std::string_view name, axes;
};

// One key of a component under which a formula may stand.
struct Point {
  Slot slot;
  std::string_view key, summary;
  std::vector<Input> inputs;  // those that its caller gives, then those that follow from them
  std::string_view result;    // its axes
  std::vector<Service> services;
};

const std::vector<Point>& Points();

}  // namespace ablate::formula

#endif  // VARIANTS_FORMULA_POINTS_H_
