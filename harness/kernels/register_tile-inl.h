// The innermost loop of our own products: a few rows of a panel, summed in registers.

#if defined(HARNESS_KERNELS_REGISTER_TILE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef HARNESS_KERNELS_REGISTER_TILE_INL_H_
#undef HARNESS_KERNELS_REGISTER_TILE_INL_H_
#else
#define HARNESS_KERNELS_REGISTER_TILE_INL_H_
#endif

#include <cstdint>
#include <utility>

#include "harness/kernels/bf16-inl.h"
#include "harness/kernels/panel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

// Six rows of a whole panel fill AVX2's registers.
inline constexpr int kTileRows = kLanes < 16 ? 6 : 8;

// How a lies. With the first two, b is packed: its rows are kPanel apart.
enum class Layout : uint8_t { kRows, kColumns, kAny };

// The next three functions keep GCC from spending instructions on the unrolled loop: it would move
// the sums between registers, and advance a pointer of its own for each row.

template <typename Float>
HWY_INLINE Float* Opaque(Float* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

template <bool kPaired>
HWY_INLINE void AddProduct(Vector a, Vector b, Vector& sum) {
  if constexpr (kPaired || HWY_TARGET == HWY_SSE2) {
    sum = kPaired ? PairedMulAdd(a, b, sum) : hn::MulAdd(a, b, sum);
  } else {
    asm volatile("vfmadd231ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
  }
}

// from[kTimes · step + kOffset] in every lane, for kTimes of 0, 1 or 2.
template <int kTimes, int kOffset>
HWY_INLINE Vector SplatAt(const float* from, int64_t step) {
  if constexpr (kTimes == 0 || HWY_TARGET == HWY_SSE2) {
    return Splat(from[kTimes * step + kOffset]);
  } else {
    using Memory = float[1 << 28];  // what it may read
    Vector v;
    asm volatile("vbroadcastss %c3(%1,%2,%c4), %0"
                 : "=v"(v.raw)
                 : "r"(from), "r"(step), "i"(4 * kOffset), "i"(4 * kTimes),
                   "m"(*reinterpret_cast<const Memory*>(from)));
    return v;
  }
}

// a[kRow][kDepth] in every lane.
template <Layout kLayout, int kRow, int kDepth>
HWY_INLINE Vector Factor(const PanelProduct& p) {
  if constexpr (kLayout == Layout::kRows) {
    return SplatAt<kRow % 3, kDepth>(p.a + kRow / 3 * 3 * p.a_row_step, p.a_row_step);
  }
  return Splat(p.a[kRow * p.a_row_step + kDepth * p.a_depth_step]);
}

// sums += a[:, kDepth] · b[kDepth]
template <Layout kLayout, int kVectors, bool kPaired, int kDepth, int... kRow>
HWY_INLINE void AddOuterProduct(const PanelProduct& p, Vector* sums,
                                std::integer_sequence<int, kRow...> /*rows*/) {
  const float* const b = p.b + kDepth * p.b_step;
  const Vector left = hn::LoadU(kFloats, b);
  const Vector right = hn::LoadU(kFloats, b + (kVectors - 1) * kLanes);
  const auto add = [=](Vector factor, Vector* row) HWY_ATTR {
    AddProduct<kPaired>(factor, left, row[0]);
    if (kVectors == 2) AddProduct<kPaired>(factor, right, row[1]);
  };
  (add(Factor<kLayout, kRow, kDepth>(p), sums + kRow * kVectors), ...);
}

// The first kRows rows of `p`.
template <Layout kLayout, int kRows, int kVectors = 2, bool kPaired = false>
HWY_INLINE void MultiplyTile(PanelProduct p) {
  if (kLayout == Layout::kRows) p.a_depth_step = 1;
  if (kLayout == Layout::kColumns) p.a_row_step = 1;
  if (kLayout != Layout::kAny) p.b_step = kPanel;
  Vector sums[kRows * kVectors];
  HWY_UNROLL(16)
  for (int i = 0; i < kRows * kVectors; ++i) sums[i] = Splat(0);
  constexpr std::make_integer_sequence<int, kRows> kEachRow;
  constexpr int kUnroll = kLayout == Layout::kAny || kRows == 1 ? 2 : 4;
  for (int64_t left = static_cast<uint64_t>(p.depth) / kUnroll; left > 0; --left) {
    AddOuterProduct<kLayout, kVectors, kPaired, 0>(p, sums, kEachRow);
    AddOuterProduct<kLayout, kVectors, kPaired, 1>(p, sums, kEachRow);
    if constexpr (kUnroll == 4) {
      AddOuterProduct<kLayout, kVectors, kPaired, 2>(p, sums, kEachRow);
      AddOuterProduct<kLayout, kVectors, kPaired, 3>(p, sums, kEachRow);
    }
    p.a += kUnroll * p.a_depth_step;
    p.b += kUnroll * p.b_step;
  }
  for (int64_t left = p.depth & (kUnroll - 1); HWY_UNLIKELY(left > 0); --left) {
    AddOuterProduct<kLayout, kVectors, kPaired, 0>(p, sums, kEachRow);
    p.a += p.a_depth_step;
    p.b += p.b_step;
  }
  float* c = p.c;
  if (p.accumulate || p.bias != nullptr) {
    const float* addend = p.accumulate ? c : p.bias;
    const int64_t addend_step = p.accumulate ? p.c_step : 0;
    HWY_UNROLL(16)
    for (int i = 0; i < kRows * kVectors; ++i) {
      sums[i] += hn::LoadU(kFloats, addend + i % kVectors * kLanes);
      if ((i + 1) % kVectors == 0) addend = Opaque(addend + addend_step);
    }
  }
  HWY_UNROLL(16)
  for (int i = 0; i < kRows * kVectors; ++i) {
    hn::StoreU(sums[i], kFloats, c + i % kVectors * kLanes);
    if ((i + 1) % kVectors == 0) c = Opaque(c + p.c_step);
  }
}

// Whether to take kRows of `rows` next. Eight go faster as 4 + 4 than as 6 + 1 + 1.
template <int kRows>
HWY_INLINE bool FillsTile(int64_t rows) {
  return rows >= kRows && (kRows == 8 || rows != 8);
}

HWY_INLINE PanelProduct WithoutRows(PanelProduct p, int64_t rows) {
  p.rows -= rows;
  p.a = Opaque(p.a + rows * p.a_row_step);
  p.c = Opaque(p.c + rows * p.c_step);
  return p;
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // HARNESS_KERNELS_REGISTER_TILE_INL_H_
