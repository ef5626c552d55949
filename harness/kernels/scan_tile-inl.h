// The small matrices of the gated scan, and their products.

#if defined(HARNESS_KERNELS_SCAN_TILE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef HARNESS_KERNELS_SCAN_TILE_INL_H_
#undef HARNESS_KERNELS_SCAN_TILE_INL_H_
#else
#define HARNESS_KERNELS_SCAN_TILE_INL_H_
#endif

#include <cstdint>

#include "harness/kernels/gated_scan.h"
#include "harness/kernels/panel-inl.h"
#include "harness/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

// A small matrix whose rows are whole vectors.
struct Tile {
  float* data;
  int64_t step;

  float* operator[](int64_t row) const { return data + row * step; }
  HWY_INLINE Vector Get(int64_t row, int64_t column) const {
    return hn::LoadU(kFloats, data + row * step + column);
  }
  HWY_INLINE void Set(int64_t row, int64_t column, Vector v) const {
    hn::StoreU(v, kFloats, data + row * step + column);
  }
};

enum class Left : uint8_t { kPlain, kTransposed };

// c [rows, c.step] = a [rows, depth] · b, or c += the same.
inline HWY_NOINLINE void MultiplyTiles(int64_t rows, int64_t depth, Tile a, Left left, Tile b,
                                       Tile c, bool accumulate) {
  for (int64_t column = 0; column < c.step; column += kPanel) {
    const PanelProduct p = {rows,
                            depth,
                            a.data,
                            left == Left::kPlain ? a.step : 1,
                            left == Left::kPlain ? 1 : a.step,
                            b.data + column,
                            b.step,
                            c.data + column,
                            c.step,
                            accumulate};
    kPanel <= kScanChunk || column + kPanel <= c.step ? MultiplyPanel(p) : MultiplyPanel<1>(p);
  }
}

// to = scale · from [width], then zeros. All zeros if `from` is null.
HWY_INLINE void LoadRow(const float* from, int64_t width, float scale, Tile to, int64_t row) {
  int64_t c = 0;
  if (from != nullptr) {
    ForEachVector(width, [&](auto place) HWY_ATTR {
      to.Set(row, place.at, place.Load(from) * Splat(scale));
      c += kLanes;
    });
  }
  for (; c < to.step; c += kLanes) to.Set(row, c, Splat(0));
}

// to = diag(factors) · from
inline HWY_NOINLINE void ScaleRows(Tile from, int64_t rows, const float* factors, Tile to) {
  for (int64_t r = 0; r < rows; ++r) {
    const Vector factor = Splat(factors[r]);
    for (int64_t c = 0; c < to.step; c += kLanes) to.Set(r, c, from.Get(r, c) * factor);
  }
}

// to = factors · from below the diagonal, and 0 elsewhere; `diagonal` keeps that too. Without
// `factors.data` they are 1.
inline HWY_NOINLINE void KeepLower(Tile from, int64_t rows, Tile factors, bool diagonal, Tile to) {
  for (int64_t j = 0; j < kScanChunk; j += kLanes) {
    const Vector columns = hn::Iota(kFloats, diagonal ? j - 1 : j);
    for (int64_t i = 0; i < rows; ++i) {
      const Vector x =
          factors.data != nullptr ? from.Get(i, j) * factors.Get(i, j) : from.Get(i, j);
      to.Set(i, j, hn::IfThenElseZero(columns < Splat(i), x));
    }
  }
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // HARNESS_KERNELS_SCAN_TILE_INL_H_
