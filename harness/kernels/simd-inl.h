// Vector helpers for the kernels, compiled once for each instruction set.

#if defined(HARNESS_KERNELS_SIMD_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef HARNESS_KERNELS_SIMD_INL_H_
#undef HARNESS_KERNELS_SIMD_INL_H_
#else
#define HARNESS_KERNELS_SIMD_INL_H_
#endif

#include <cstdint>

#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Words = hn::RebindToUnsigned<Floats>;
using Vector = hn::Vec<Floats>;
inline constexpr Floats kFloats;
inline constexpr Words kWords;
inline constexpr int64_t kLanes = hn::MaxLanes(kFloats);

// Starts a running maximum. Finite, so that a row of minus infinities gives zeros, not NaN.
inline constexpr float kLowest = -1e30F;

HWY_INLINE Vector Splat(float value) { return hn::Set(kFloats, value); }
HWY_INLINE float SumOf(Vector v) { return hn::ReduceSum(kFloats, v); }

// For what a step saved long ago, or has yet to touch. It may lie beyond any array.
HWY_INLINE void PrefetchLine(const float* soon) { __builtin_prefetch(soon, 0, 2); }

// One vector's place in a row, whole or cut short by the row's end.
template <bool kWhole>
struct Place {
  int64_t at;
  int64_t count = kLanes;

  // Lanes past the end read zero.
  HWY_INLINE Vector Load(const float* row) const {
    return kWhole ? hn::LoadU(kFloats, row + at) : hn::LoadN(kFloats, row + at, count);
  }
  HWY_INLINE void Store(Vector v, float* row) const {
    kWhole ? hn::StoreU(v, kFloats, row + at) : hn::StoreN(v, kFloats, row + at, count);
  }
  HWY_INLINE void Write(Vector v, float* row, bool accumulate) const {
    Store(accumulate ? v + Load(row) : v, row);
  }
  // `v`, with `fill` in the lanes past the end.
  HWY_INLINE Vector Fill(Vector v, float fill) const {
    return kWhole ? v : hn::IfThenElse(hn::FirstN(kFloats, count), v, Splat(fill));
  }
};

// Calls body(place) along a row of `size` floats.
template <typename Body>
HWY_INLINE HWY_FLATTEN void ForEachVector(int64_t size, const Body& body) {
  int64_t at = 0;
  for (; at + kLanes <= size; at += kLanes) body(Place<true>{at});
  if (at < size) body(Place<false>{at, size - at});
}

// c[0] + c[1] x + c[2] x² + ...
template <typename... Rest>
HWY_INLINE Vector Polynomial(Vector x, float first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return Splat(first);
  } else {
    return hn::MulAdd(Polynomial(x, rest...), x, Splat(first));
  }
}

// e^x for x ≤ 88, to 3e-7 of its value and exactly 0 below -88. Half the work of Highway's.
HWY_INLINE Vector Exp(Vector x) {
  x = hn::Max(Splat(-88.0F), x);  // where n = -127, and 2ⁿ is 0; a NaN in second place stays
  // x = n ln 2 + r. Adding 1.5 · 2²³ + 127 rounds n and leaves its biased form in the low bits.
  const Vector shifter = Splat(12583039.0F);
  const Vector shifted = hn::MulAdd(x, Splat(1.44269504F), shifter);
  const Vector n = shifted - shifter;
  const Vector r = hn::MulAdd(n, Splat(2.12194440e-4F), hn::MulAdd(n, Splat(-0.693359375F), x));
  const Vector power = hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::BitCast(kWords, shifted)));
  // The minimax fit of e^r on |r| ≤ ½ ln 2 that is exact at 0.
  return power * Polynomial(r, 1.0F, 0.999999702F, 0.499991506F, 0.166676372F, 0.0418979749F,
                            0.00829030667F);
}

HWY_INLINE Vector Sigmoid(Vector x) {
  const Vector e = Exp(hn::Neg(hn::Abs(x)));
  return hn::IfThenElse(x < Splat(0), e, Splat(1)) / (Splat(1) + e);
}

HWY_INLINE Vector Tanh(Vector x) {
  const Vector e = Exp(Splat(-2) * hn::Abs(x));
  const Vector far = hn::CopySignToAbs((Splat(1) - e) / (Splat(1) + e), x);
  // 1 - e cancels near zero, where the series takes over.
  const Vector near = x * Polynomial(x * x, 1.0F, -1.0F / 3, 2.0F / 15, -17.0F / 315, 62.0F / 2835);
  return hn::IfThenElse(hn::Abs(x) < Splat(0.3F), near, far);
}

// Uniform on [0, 1), a function of a row's key and a column (MurmurHash3's finaliser).
HWY_INLINE Vector KeyedUniform(hn::Vec<Words> key, hn::Vec<Words> column) {
  auto h = key + column * hn::Set(kWords, 0x9e3779b9);
  h = (h ^ hn::ShiftRight<16>(h)) * hn::Set(kWords, 0x85ebca6b);
  h = (h ^ hn::ShiftRight<13>(h)) * hn::Set(kWords, 0xc2b2ae35);
  const auto bits = hn::BitCast(hn::RebindToSigned<Floats>(), hn::ShiftRight<8>(h));
  return hn::ConvertTo(kFloats, bits) * Splat(0x1p-24F);
}

// 0 with probability `rate`, else 1 / (1 - rate).
HWY_INLINE Vector DropoutFactor(Vector uniform, float rate) {
  return hn::IfThenZeroElse(uniform < Splat(rate), Splat(1 / (1 - rate)));
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // HARNESS_KERNELS_SIMD_INL_H_
