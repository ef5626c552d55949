#ifndef HARNESS_KERNELS_COMBINE_H_
#define HARNESS_KERNELS_COMBINE_H_

#include <cstdint>

#include "harness/kernels/destination.h"

namespace ablate {

// Functions of up to three numbers a, b and c. Truth is 1 or 0.
enum class Operator : uint8_t {
  kCopy,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kOverSquare,  // a · b / c²
  kSelect,      // b where a is not 0, else c
  // From here on, discrete choices with no gradient.
  kLess,
  kLessEqual,
  kEqual,
  kFloor,
  kRound,        // halves to even
  kFloorDivide,  // Python's a // b, which is 9 for 1 // 0.1
  kPowerError,   // b to the power c, less its estimate a, if c or the power is whole; else 0
};

namespace kernels {

double FloorDivide(double a, double b);

struct Combination {
  Operator op = Operator::kCopy;
  const float* a = nullptr;
  const float* b = nullptr;
  const float* c = nullptr;
  float scale = 1;
  float shift = 0;
};

// y = scale · op(a, b, c) + shift
void Combine(const Combination& combination, int64_t size, Destination y);

}  // namespace kernels
}  // namespace ablate

#endif  // HARNESS_KERNELS_COMBINE_H_
