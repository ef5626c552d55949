#include "tasks/common/sampling.h"

#include <algorithm>
#include <map>

namespace ablate {

// Floyd's algorithm.
Tokens DrawDistinct(Random& random, int64_t count, int64_t bound) {
  Tokens drawn;
  for (int64_t top = bound - count; top < bound; ++top) {
    const int64_t pick = random.Below(top + 1);
    drawn.push_back(static_cast<int32_t>(std::ranges::count(drawn, pick) > 0 ? top : pick));
  }
  random.Shuffle(drawn);
  return drawn;
}

int32_t CommonestToken(std::span<const int32_t> tokens) {
  std::map<int32_t, int64_t> counts;
  for (const int32_t token : tokens) ++counts[token];
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

}  // namespace ablate
