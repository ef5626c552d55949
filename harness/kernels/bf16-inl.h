// bf16 operands. AVX-512 BF16 multiplies pairs: two bf16 in the 32 bits of a float, which are
// neighbours along the product's depth. So a paired product is a plain one of half the depth.
// Pairs may be moved as floats but not multiplied by 1: one whose second is 0 looks denormal.

#if defined(HARNESS_KERNELS_BF16_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef HARNESS_KERNELS_BF16_INL_H_
#undef HARNESS_KERNELS_BF16_INL_H_
#else
#define HARNESS_KERNELS_BF16_INL_H_
#endif

#include <algorithm>
#include <cstdint>

#include "harness/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

// To the nearest bf16, ties to even.
HWY_INLINE Vector Rounded(Vector v) {
  return hn::PromoteTo(kFloats, hn::DemoteTo(hn::Rebind<hwy::bfloat16_t, Floats>(), v));
}

// Only where HasBf16Products(). They are in assembly, since a Highway target of their own would
// compile every kernel once more.
inline constexpr bool kTargetPairs = HWY_TARGET == HWY_AVX3;

HWY_INLINE Vector PairedMulAdd(Vector a, Vector b, Vector sum) {
  if constexpr (kTargetPairs) asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
  return sum;
}

// Lanes 2i and 2i + 1 of `first` followed by `second` become pair i.
HWY_INLINE Vector PairNeighbours(Vector first, Vector second) {
  if constexpr (kTargetPairs) asm("vcvtne2ps2bf16 %0, %1, %0" : "+v"(first.raw) : "v"(second.raw));
  return first;
}

// Lane i of `even` and of `odd` become pair i.
HWY_INLINE Vector PairLanes(Vector even, Vector odd) {
  const hn::Repartition<uint16_t, Floats> halves;
  const auto order = hn::Iota(kWords, 0) * hn::Set(kWords, 0x10001) + hn::Set(kWords, kLanes << 16);
  return hn::BitCast(kFloats,
                     hn::TableLookupLanes(hn::BitCast(halves, PairNeighbours(even, odd)),
                                          hn::IndicesFromVec(halves, hn::BitCast(halves, order))));
}

// to [rows, ⌈columns / 2⌉] = scale · from [rows, columns]. `to` may be `from`.
inline HWY_NOINLINE void PairColumns(const float* from, int64_t from_step, int64_t rows,
                                     int64_t columns, float scale, float* to, int64_t to_step) {
  const int64_t rest = columns % (2 * kLanes);
  const int64_t whole = columns - rest;
  const Place<false> first = {whole, std::min(rest, kLanes)};
  const Place<false> second = {whole + kLanes, std::max<int64_t>(rest - kLanes, 0)};
  for (int64_t r = 0; r < rows; ++r, from += from_step, to += to_step) {
    const auto pair = [&](auto a, auto b) HWY_ATTR {
      return PairNeighbours(a.Load(from) * Splat(scale), b.Load(from) * Splat(scale));
    };
    for (int64_t at = 0; at < whole; at += 2 * kLanes) {
      hn::StoreU(pair(Place<true>{at}, Place<true>{at + kLanes}), kFloats, to + at / 2);
    }
    if (rest > 0) hn::StoreN(pair(first, second), kFloats, to + whole / 2, (rest + 1) / 2);
  }
}

// to [⌈rows / 2⌉, columns] = scale · from [rows, columns]. `to` may be `from`.
inline HWY_NOINLINE void PairRows(const float* from, int64_t from_step, int64_t rows,
                                  int64_t columns, float scale, float* to, int64_t to_step) {
  for (int64_t r = 0; r < rows; r += 2, from += 2 * from_step, to += to_step) {
    ForEachVector(columns, [&](auto place) HWY_ATTR {
      const Vector odd = r + 1 == rows ? Splat(0) : place.Load(from + from_step);
      place.Store(PairLanes(place.Load(from) * Splat(scale), odd * Splat(scale)), to);
    });
  }
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // HARNESS_KERNELS_BF16_INL_H_
