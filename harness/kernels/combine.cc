#include "harness/kernels/combine.h"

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
      // clang-format on
  }
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ablate::kernels {

HWY_EXPORT(CombineAny);
void Combine(const Combination& combination, int64_t size, Destination y) {
  HWY_DYNAMIC_DISPATCH(CombineAny)(combination, size, y);
}

}  // namespace ablate::kernels
#endif
