#include "harness/check/outputs.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"

namespace ablate::check {

Outputs Outputs::Prefix(int64_t positions) const {
  const auto head = [](const std::vector<float>& all, int64_t count) {
    return std::vector<float>(all.begin(), all.begin() + std::min(count, std::ssize(all)));
  };
  return {width, head(states, positions * width), head(losses, positions)};
}

bool Outputs::Finite() const {
  const auto finite = [](const std::vector<float>& values) {
    return std::ranges::all_of(values, [](float x) { return std::isfinite(x); });
  };
  return finite(states) && finite(losses) && finite(class_loss) && finite(auxiliary);
}

std::optional<int64_t> FirstDifference(std::span<const float> a, std::span<const float> b,
                                       double tolerance) {
  float largest = 0;
  for (const float x : a) largest = std::isfinite(x) ? std::max(largest, std::abs(x)) : largest;
  const auto [in_a, in_b] = std::ranges::mismatch(
      a, b, [&](float x, float y) { return x == y || std::abs(x - y) <= tolerance * largest; });
  if (in_a == a.end() && in_b == b.end()) return std::nullopt;
  return in_a - a.begin();
}

std::optional<std::string> FirstDifference(const Outputs& a, const Outputs& b, double tolerance) {
  if (const auto place = FirstDifference(a.states, b.states, tolerance)) {
    return absl::StrCat("output ", *place / a.width);
  }
  if (const auto place = FirstDifference(a.losses, b.losses, tolerance)) {
    return absl::StrCat("the loss at position ", *place);
  }
  if (FirstDifference(a.class_loss, b.class_loss, tolerance)) return "the loss";
  if (FirstDifference(a.auxiliary, b.auxiliary, tolerance)) return "the auxiliary loss";
  return std::nullopt;
}

}  // namespace ablate::check
