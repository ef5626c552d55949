// Products of panels small enough to stay in the first-level cache. A call into oneDNN costs as
// much as one of these, so attention has its own.

#if defined(HARNESS_KERNELS_PANEL_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef HARNESS_KERNELS_PANEL_INL_H_
#undef HARNESS_KERNELS_PANEL_INL_H_
#else
#define HARNESS_KERNELS_PANEL_INL_H_
#endif

#include <cstdint>

#include "harness/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

// A panel's rows are two vectors wide.
inline constexpr int64_t kPanel = 2 * kLanes;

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

template <int kRows>
HWY_INLINE void MultiplyPanelRows(const PanelProduct& p, int64_t first) {
  const float* a = p.a + first * p.a_row_step;
  const float* b = p.b;
  float* c = p.c + first * p.c_step;
  Vector left[kRows];
  Vector right[kRows];
  HWY_UNROLL(6)
  for (int r = 0; r < kRows; ++r) {
    left[r] = p.accumulate ? hn::LoadU(kFloats, c + r * p.c_step) : Splat(0);
    right[r] = p.accumulate ? hn::LoadU(kFloats, c + r * p.c_step + kLanes) : Splat(0);
  }
  HWY_UNROLL(2)
  for (int64_t k = 0; k < p.depth; ++k, a += p.a_depth_step, b += p.b_step) {
    const Vector b_left = hn::LoadU(kFloats, b);
    const Vector b_right = hn::LoadU(kFloats, b + kLanes);
    HWY_UNROLL(6)
    for (int r = 0; r < kRows; ++r) {
      const Vector factor = Splat(a[r * p.a_row_step]);
      left[r] = hn::MulAdd(factor, b_left, left[r]);
      right[r] = hn::MulAdd(factor, b_right, right[r]);
    }
  }
  HWY_UNROLL(6)
  for (int r = 0; r < kRows; ++r) {
    hn::StoreU(left[r], kFloats, c + r * p.c_step);
    hn::StoreU(right[r], kFloats, c + r * p.c_step + kLanes);
  }
}

inline HWY_NOINLINE void MultiplyPanel(const PanelProduct& product) {
  const PanelProduct p = product;  // a copy, which stores cannot alias
  int64_t row = 0;
  // Six rows fill AVX2's registers. Eight go faster as 4 + 4 than as 6 + 1 + 1.
  for (; p.rows - row >= 6 && p.rows - row != 8; row += 6) MultiplyPanelRows<6>(p, row);
  for (; p.rows - row >= 4; row += 4) MultiplyPanelRows<4>(p, row);
  for (; row < p.rows; ++row) MultiplyPanelRows<1>(p, row);
}

// to [columns, rows] = scale · from [rows, columns]ᵀ, or to += the same.
inline HWY_NOINLINE void Transpose(const float* from, int64_t from_step, int64_t rows,
                                   int64_t columns, float scale, float* to, int64_t to_step,
                                   bool accumulate = false) {
  const hn::FixedTag<float, 4> quad;
  const int64_t block_rows = rows / 4 * 4;
  const int64_t block_columns = columns / 4 * 4;
  for (int64_t r = 0; r < block_rows; r += 4) {
    for (int64_t c = 0; c < block_columns; c += 4) {
      const auto in = [&](int i)
                          HWY_ATTR { return hn::LoadU(quad, from + (r + i) * from_step + c); };
      const auto out = [&](int i, auto v) HWY_ATTR {
        float* place = to + (c + i) * to_step + r;
        v *= hn::Set(quad, scale);
        hn::StoreU(accumulate ? v + hn::LoadU(quad, place) : v, quad, place);
      };
      const auto low01 = hn::InterleaveLower(quad, in(0), in(1));
      const auto low23 = hn::InterleaveLower(quad, in(2), in(3));
      const auto high01 = hn::InterleaveUpper(quad, in(0), in(1));
      const auto high23 = hn::InterleaveUpper(quad, in(2), in(3));
      out(0, hn::ConcatLowerLower(quad, low23, low01));
      out(1, hn::ConcatUpperUpper(quad, low23, low01));
      out(2, hn::ConcatLowerLower(quad, high23, high01));
      out(3, hn::ConcatUpperUpper(quad, high23, high01));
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
