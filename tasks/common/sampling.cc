#include "tasks/common/sampling.h"

#include <algorithm>
#include <bit>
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

// A Feistel network permutes the next power of four; it is applied until the item is in range.
int64_t EpochItem(Random random, int64_t position, int64_t count) {
  constexpr int kRounds = 6;
  const Random epoch = random.Fork(position / count);
  const int half_bits = (static_cast<int>(std::bit_width<uint64_t>(count)) + 1) / 2;
  const uint64_t half_mask = (uint64_t{1} << half_bits) - 1;
  uint64_t item = position % count;
  do {
    for (int round = 0; round < kRounds; ++round) {
      const uint64_t low = item & half_mask;
      const uint64_t noise = epoch.Fork(low * kRounds + round).Bits() & half_mask;
      item = low << half_bits | ((item >> half_bits) ^ noise);
    }
  } while (item >= static_cast<uint64_t>(count));
  return static_cast<int64_t>(item);
}

int32_t CommonestToken(std::span<const int32_t> tokens) {
  std::map<int32_t, int64_t> counts;
  for (const int32_t token : tokens) ++counts[token];
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

}  // namespace ablate
