#include "base/epochs.h"

#include <bit>

namespace ablate {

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

}  // namespace ablate
