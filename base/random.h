#ifndef BASE_RANDOM_H_
#define BASE_RANDOM_H_

#include <cmath>
#include <cstdint>
#include <numbers>
#include <string_view>
#include <utility>

namespace ablate {

// A counter-based random stream (SplitMix64), the same on every platform. Streams are named, not
// carried along: Random(seed).Fork("batch").Fork(step) never depends on what was drawn before.
class Random {
 public:
  explicit Random(uint64_t seed) : key_(Mix(seed + kStride)) {}

  Random Fork(uint64_t index) const { return Random(key_ + Mix(~index)); }
  Random Fork(std::string_view name) const {
    uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
    for (const char c : name) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
    return Fork(hash);
  }

  uint64_t Bits() { return Mix(key_ + ++counter_ * kStride); }

  // Uniform on [0, bound).
  int64_t Below(int64_t bound) {
    return static_cast<int64_t>((static_cast<__uint128_t>(Bits()) * bound) >> 64);
  }

  // Uniform on [0, 1).
  double Uniform() { return static_cast<double>(Bits() >> 11) * 0x1p-53; }

  // Standard normal, by Box and Muller.
  double Normal() {
    const double radius = std::sqrt(-2 * std::log(1 - Uniform()));
    return radius * std::cos(2 * std::numbers::pi * Uniform());
  }

  template <typename Range>
  void Shuffle(Range& items) {
    for (int64_t i = std::ssize(items); i > 1; --i) std::swap(items[i - 1], items[Below(i)]);
  }

 private:
  static constexpr uint64_t kStride = 0x9e3779b97f4a7c15;

  static uint64_t Mix(uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  uint64_t key_;
  uint64_t counter_ = 0;
};

}  // namespace ablate

#endif  // BASE_RANDOM_H_
