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
  const float* bias = nullptr;  // [kPanel], for MultiplyTile to add to each row of a new c
};

// With kVectors = 1, only the panel's first half. With kPaired, a and b hold pairs. It adds no
// bias.
template <int kVectors = 2, bool kPaired = false>
void MultiplyPanel(const PanelProduct& product);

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

// to [columns, rows] = scale · from [rows, columns]ᵀ, or to += the same. With kBits it only moves
// them, as pairs need.
template <bool kBits = false>
HWY_NOINLINE void Transpose(const float* from, int64_t from_step, int64_t rows, int64_t columns,
                            float scale, float* to, int64_t to_step, bool accumulate = false) {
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
        const auto v =
            kBits ? hn::BitCast(strip, column) : hn::BitCast(strip, column) * hn::Set(strip, scale);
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
      place = kBits ? from[r * from_step + c]
                    : (accumulate ? place : 0) + scale * from[r * from_step + c];
    }
  }
}

// to [rows, columns] = scale · from, or to += the same.
inline HWY_NOINLINE void CopyRows(const float* from, int64_t from_step, int64_t rows,
                                  int64_t columns, float scale, float* to, int64_t to_step,
                                  bool accumulate = false) {
  if (columns == kPanel && !accumulate) {
    for (int64_t r = 0; r < rows; ++r, from += from_step, to += to_step) {
      hn::StoreU(hn::LoadU(kFloats, from) * Splat(scale), kFloats, to);
      hn::StoreU(hn::LoadU(kFloats, from + kLanes) * Splat(scale), kFloats, to + kLanes);
    }
    return;
  }
  for (int64_t r = 0; r < rows; ++r, from += from_step, to += to_step) {
    ForEachVector(columns, [&](auto place) HWY_ATTR {
      place.Write(place.Load(from) * Splat(scale), to, accumulate);
    });
  }
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // HARNESS_KERNELS_PANEL_INL_H_
