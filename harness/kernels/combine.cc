#include "harness/kernels/combine.h"

#include <cmath>

#include "harness/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/kernels/combine.cc"
#include "hwy/foreach_target.h"

#include "harness/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

template <Operator kOp>
HWY_INLINE Vector Operate(Vector a, Vector b, Vector c) {
  switch (kOp) {
      // clang-format off
    case Operator::kCopy:       return a;
    case Operator::kAdd:        return a + b;
    case Operator::kSubtract:   return a - b;
    case Operator::kMultiply:   return a * b;
    case Operator::kDivide:     return a / b;
    case Operator::kOverSquare: return a / c * (b / c);
    case Operator::kSelect:     return hn::IfThenElse(a == Splat(0), c, b);
    case Operator::kLess:       return hn::IfThenElseZero(a < b, Splat(1));
    case Operator::kLessEqual:  return hn::IfThenElseZero(a <= b, Splat(1));
    case Operator::kEqual:      return hn::IfThenElseZero(a == b, Splat(1));
    case Operator::kFloor:      return hn::Floor(a);
    case Operator::kRound:      return hn::Round(a);
    default:                    break;
      // clang-format on
  }
  return a;
}

template <Operator kOp>
void CombineWith(const Combination& combination, int64_t size, Destination y) {
  const float* a = combination.a;
  const float* b = combination.b == nullptr ? a : combination.b;
  const float* c = combination.c == nullptr ? a : combination.c;
  const Vector scale = Splat(combination.scale);
  const Vector shift = Splat(combination.shift);
  ForEachVector(size, [&](auto place) HWY_ATTR {
    const Vector value = Operate<kOp>(place.Load(a), place.Load(b), place.Load(c));
    place.Write(hn::MulAdd(scale, value, shift), y.data, y.accumulate);
  });
}

void CombineAny(const Combination& c, int64_t size, Destination y) {
  switch (c.op) {
      // clang-format off
    case Operator::kCopy:       return CombineWith<Operator::kCopy>(c, size, y);
    case Operator::kAdd:        return CombineWith<Operator::kAdd>(c, size, y);
    case Operator::kSubtract:   return CombineWith<Operator::kSubtract>(c, size, y);
    case Operator::kMultiply:   return CombineWith<Operator::kMultiply>(c, size, y);
    case Operator::kDivide:     return CombineWith<Operator::kDivide>(c, size, y);
    case Operator::kOverSquare: return CombineWith<Operator::kOverSquare>(c, size, y);
    case Operator::kSelect:     return CombineWith<Operator::kSelect>(c, size, y);
    case Operator::kLess:       return CombineWith<Operator::kLess>(c, size, y);
    case Operator::kLessEqual:  return CombineWith<Operator::kLessEqual>(c, size, y);
    case Operator::kEqual:      return CombineWith<Operator::kEqual>(c, size, y);
    case Operator::kFloor:      return CombineWith<Operator::kFloor>(c, size, y);
    case Operator::kRound:      return CombineWith<Operator::kRound>(c, size, y);
    default:                    break;
      // clang-format on
  }
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ablate::kernels {

namespace {

float PowerError(float estimate, float base, float exponent) {
  constexpr float kNear = 1e-4F;
  const bool seems_whole = std::abs(estimate - std::rint(estimate)) <= kNear * std::abs(estimate);
  if (!std::isfinite(estimate) || (!seems_whole && exponent != std::rint(exponent))) return 0;
  const auto power = static_cast<float>(std::pow(double{base}, double{exponent}));
  const bool whole = exponent == std::rint(exponent) || power == std::rint(power);
  return whole && std::isfinite(power) ? power - estimate : 0;
}

}  // namespace

double FloorDivide(double a, double b) {
  if (b == 0) return a / b;
  const double rest = std::fmod(a, b);
  return std::nearbyint((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
}

HWY_EXPORT(CombineAny);
void Combine(const Combination& combination, int64_t size, Destination y) {
  const auto& [op, a, b, c, scale, shift] = combination;
  if (op < Operator::kFloorDivide) return HWY_DYNAMIC_DISPATCH(CombineAny)(combination, size, y);
  for (int64_t i = 0; i < size; ++i) {
    const float value = op == Operator::kFloorDivide ? static_cast<float>(FloorDivide(a[i], b[i]))
                                                     : PowerError(a[i], b[i], c[i]);
    y.data[i] = scale * value + shift + (y.accumulate ? y.data[i] : 0);
  }
}

}  // namespace ablate::kernels
#endif
