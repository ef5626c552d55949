#ifndef RESULTS_STATS_DESIGN_H_
#define RESULTS_STATS_DESIGN_H_

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ablate {

enum class DesignKind : uint8_t { kLeaveOneOut, kFactorial };
inline constexpr std::array<std::string_view, 2> kDesignKindNames = {"leave_one_out", "factorial"};

constexpr size_t MaxParts(DesignKind kind) { return kind == DesignKind::kFactorial ? 6 : 32; }

// A weighted sum of rows' scores, by variant.
struct Contrast {
  std::string name;
  std::map<std::string, double> weights;
};

// Combinations of some variants, and what they tell of each.
struct StudyDesign {
  DesignKind kind = DesignKind::kLeaveOneOut;
  std::vector<std::string> parts;  // empty for a study without a design

  // Named a+b, in the order of the parts.
  std::vector<std::string> Rows() const;

  // What each part contributes, in their order, and then the interactions:
  //   leave_one_out  all parts - all but this one; the sum of those - the gain of all, which for
  //   two
  //                  parts is the factorial interaction
  //   factorial      with - without, and for each pair (a+b) - a - b + neither, as means over the
  //                  combinations of the other parts
  std::vector<Contrast> Effects(const std::string& baseline) const;

  void VisitFields(auto& field) {
    field("kind", kind, kDesignKindNames);
    field("parts", parts);
  }
};

}  // namespace ablate

#endif  // RESULTS_STATS_DESIGN_H_
