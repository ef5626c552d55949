// Products of panels small enough to stay in the first-level cache. A call into oneDNN costs as
// much as one of these, so attention has its own.

#if defined(HARNESS_KERNELS_PANEL_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef HARNESS_KERNELS_PANEL_INL_H_
#undef HARNESS_KERNELS_PANEL_INL_H_
#else
#define HARNESS_KERNELS_PANEL_INL_H_
#endif

#include <cstdint>

#include "harness/kernels/bf16-inl.h"
#include "harness/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

// A panel's rows are two vectors wide.
inline constexpr int64_t kPanel = 2 * kLanes;

inline int64_t WholePanels(int64_t size) { return (size + kPanel - 1) / kPanel * kPanel; }

// c [rows, kPanel] = a [rows, depth] · b [depth, kPanel], or c += the same. `a` has any strides.
struct PanelProduct {
  int64_t rows, depth;
  const float* a;
  int64_t a_row_step, a_depth_step;
  const float* b;
  int64_t b_step;
  float* c;
  int64_t c_step;
  bool accumulate;
};

template <int kRows, int kVectors, bool kPaired>
HWY_INLINE void MultiplyPanelRows(const PanelProduct& p, int64_t first) {
  const float* a = p.a + first * p.a_row_step;
  const float* b = p.b;
  float* c = p.c + first * p.c_step;
  Vector sums[kRows * kVectors];
  const auto place = [&](int i) { return c + i / kVectors * p.c_step + i % kVectors * kLanes; };
  HWY_UNROLL(16)
  for (int i = 0; i < kRows * kVectors; ++i) {
    sums[i] = p.accumulate ? hn::LoadU(kFloats, place(i)) : Splat(0);
  }
  HWY_UNROLL(2)
  for (int64_t k = 0; k < p.depth; ++k, a += p.a_depth_step, b += p.b_step) {
    const Vector row[2] = {hn::LoadU(kFloats, b), hn::LoadU(kFloats, b + (kVectors - 1) * kLanes)};
    HWY_UNROLL(16)
    for (int i = 0; i < kRows * kVectors; ++i) {
      const Vector factor = Splat(a[i / kVectors * p.a_row_step]);
      sums[i] = kPaired ? PairedMulAdd(factor, row[i % kVectors], sums[i])
                        : hn::MulAdd(factor, row[i % kVectors], sums[i]);
    }
  }
  HWY_UNROLL(16)
  for (int i = 0; i < kRows * kVectors; ++i) hn::StoreU(sums[i], kFloats, place(i));
}

// With kVectors = 1, only the panel's first half. With kPaired, a and b hold pairs.
template <int kVectors = 2, bool kPaired = false>
HWY_NOINLINE void MultiplyPanel(const PanelProduct& product) {
  const PanelProduct p = product;  // a copy, which stores cannot alias
  // Six whole rows fill AVX2's registers. Eight go faster as 4 + 4 than as 6 + 1 + 1.
  constexpr int kRows = kVectors == 2 && kLanes < 16 ? 6 : 8;
  int64_t row = 0;
  for (; p.rows - row >= kRows && (kRows == 8 || p.rows - row != 8); row += kRows) {
    MultiplyPanelRows<kRows, kVectors, kPaired>(p, row);
  }
  for (; p.rows - row >= 4; row += 4) MultiplyPanelRows<4, kVectors, kPaired>(p, row);
  for (; row < p.rows; ++row) MultiplyPanelRows<1, kVectors, kPaired>(p, row);
}

// Four columns at a time are transposed in each 128 bits of such a vector.
using Strip = hn::CappedTag<float, 8>;
inline constexpr int64_t kStripRows = hn::MaxLanes(Strip());

HWY_INLINE hn::Vec<Strip> LoadQuads(const float* from, [[maybe_unused]] int64_t step) {
  const hn::FixedTag<float, 4> quad;
#if HWY_MAX_BYTES == 16
  return hn::LoadU(quad, from);
#else
  return hn::Combine(Strip(), hn::LoadU(quad, from + 4 * step), hn::LoadU(quad, from));
#endif
}

// to [columns, rows] = scale · from [rows, columns]ᵀ, or to += the same.
inline HWY_NOINLINE void Transpose(const float* from, int64_t from_step, int64_t rows,
                                   int64_t columns, float scale, float* to, int64_t to_step,
                                   bool accumulate = false) {
  const Strip strip;
  const hn::Repartition<double, Strip> pairs;
  const int64_t block_rows = rows / kStripRows * kStripRows;
  const int64_t block_columns = columns / 4 * 4;
  for (int64_t r = 0; r < block_rows; r += kStripRows) {
    for (int64_t c = 0; c < block_columns; c += 4) {
      const auto in = [&](int i)
                          HWY_ATTR { return LoadQuads(from + (r + i) * from_step + c, from_step); };
      const auto out = [&](int i, auto column) HWY_ATTR {
        float* place = to + (c + i) * to_step + r;
        const auto v = hn::BitCast(strip, column) * hn::Set(strip, scale);
        hn::StoreU(accumulate ? v + hn::LoadU(strip, place) : v, strip, place);
      };
      const auto low01 = hn::BitCast(pairs, hn::InterleaveLower(strip, in(0), in(1)));
      const auto low23 = hn::BitCast(pairs, hn::InterleaveLower(strip, in(2), in(3)));
      const auto high01 = hn::BitCast(pairs, hn::InterleaveUpper(strip, in(0), in(1)));
      const auto high23 = hn::BitCast(pairs, hn::InterleaveUpper(strip, in(2), in(3)));
      out(0, hn::InterleaveLower(pairs, low01, low23));
      out(1, hn::InterleaveUpper(pairs, low01, low23));
      out(2, hn::InterleaveLower(pairs, high01, high23));
      out(3, hn::InterleaveUpper(pairs, high01, high23));
    }
  }
  for (int64_t r = block_columns == columns ? block_rows : 0; r < rows; ++r) {
    for (int64_t c = r < block_rows ? block_columns : 0; c < columns; ++c) {
      float& place = to[c * to_step + r];
      place = (accumulate ? place : 0) + scale * from[r * from_step + c];
    }
  }
}

// to [rows, columns] = scale · from, or to += the same.
inline HWY_NOINLINE void CopyRows(const float* from, int64_t from_step, int64_t rows,
                                  int64_t columns, float scale, float* to, int64_t to_step,
                                  bool accumulate = false) {
  for (int64_t r = 0; r < rows; ++r, from += from_step, to += to_step) {
    ForEachVector(columns, [&](auto place) HWY_ATTR {
      place.Write(place.Load(from) * Splat(scale), to, accumulate);
    });
  }
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // HARNESS_KERNELS_PANEL_INL_H_
