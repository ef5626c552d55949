#include "harness/kernels/paired_matmul.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include "harness/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/kernels/paired_matmul.cc"
#include "hwy/foreach_target.h"

#include "harness/kernels/panel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

// Along the depth, the columns and the rows of the result.
constexpr int64_t kSlabDepth = 256;
constexpr int64_t kSlabColumns = 256;
constexpr int64_t kSlabRows = 64;

struct Slabs {
  alignas(sizeof(Vector)) float a[kSlabDepth / 2 * kSlabRows];
  alignas(sizeof(Vector)) float b[kSlabDepth / 2 * kSlabColumns];  // one panel after another
  alignas(sizeof(Vector)) float c[kSlabRows * kPanel];
  alignas(sizeof(Vector)) float lying[kPanel * kSlabDepth / 2];
};

// to [⌈rows / 2⌉, kPanel] pairs the rows of from [rows, columns], with zeros beyond them.
HWY_INLINE void InterleaveRows(const Bf16* from, int64_t stride, int64_t rows, int64_t columns,
                               float* to, int64_t to_step) {
  const hn::Repartition<uint16_t, Floats> halves;
  const auto low = hn::Iota(kWords, 0) * hn::Set(kWords, 0x10001) + hn::Set(kWords, kPanel << 16);
  const auto high = low + hn::Set(kWords, kLanes * 0x10001);
  const auto load = [&](int64_t row) HWY_ATTR {
    return hn::LoadN(halves, reinterpret_cast<const uint16_t*>(from + row * stride),
                     row < rows ? columns : 0);
  };
  for (int64_t row = 0; row < rows; row += 2, to += to_step) {
    const auto even = load(row);
    const auto odd = load(row + 1);
    const auto pairs = [&](auto order) HWY_ATTR {
      return hn::BitCast(
          kFloats, hn::TwoTablesLookupLanes(
                       halves, even, odd, hn::IndicesFromVec(halves, hn::BitCast(halves, order))));
    };
    hn::StoreU(pairs(low), kFloats, to);
    hn::StoreU(pairs(high), kFloats, to + kLanes);
  }
}

// b [first + depth, column + columns] as one panel.
void PackPanel(const Matrix& b, int64_t first, int64_t depth, int64_t column, int64_t columns,
               float* panel, float* lying) {
  if (!b.transposed)
    return InterleaveRows(b.bf16 + first * b.stride + column, b.stride, depth, columns, panel,
                          kPanel);
  const int64_t pairs = (depth + 1) / 2;
  for (int64_t i = 0; i < kPanel; ++i) {
    float* const row = lying + i * pairs;
    std::fill(row + (i < columns ? pairs - 1 : 0), row + pairs, 0.0F);
    if (i < columns)
      std::memcpy(row, b.bf16 + (column + i) * b.stride + first, depth * sizeof(Bf16));
  }
  Transpose</*kBits=*/true>(lying, pairs, kPanel, pairs, 1, panel, kPanel);
}

// c [m, start + width] (+)= a [m, first + depth] · b [first + depth, start + width]
void MultiplySlab(const Product& p, int64_t first, int64_t depth, int64_t start, int64_t width,
                  Slabs& slabs) {
  const int64_t pairs = (depth + 1) / 2;
  const bool accumulate = p.c.accumulate || first > 0;
  for (int64_t at = 0; at < width; at += kPanel)
    PackPanel(p.b, first, depth, start + at, std::min(kPanel, width - at), slabs.b + at * pairs,
              slabs.lying);
  for (int64_t row = 0; row < p.m; row += kSlabRows) {
    const int64_t rows = std::min(kSlabRows, p.m - row);
    PanelProduct part = {rows, pairs, slabs.a, 1, kSlabRows};
    if (p.a.transposed) {
      for (int64_t at = 0; at < rows; at += kPanel)
        InterleaveRows(p.a.bf16 + first * p.a.stride + row + at, p.a.stride, depth,
                       std::min(kPanel, rows - at), slabs.a + at, kSlabRows);
    } else {
      part = {rows, pairs, reinterpret_cast<const float*>(p.a.bf16 + row * p.a.stride + first),
              p.a.stride / 2, 1};
    }
    for (int64_t at = 0; at < width; at += kPanel) {
      const int64_t columns = std::min(kPanel, width - at);
      const bool whole = columns % kLanes == 0;
      float* const c = p.c.data + row * p.c_stride + start + at;
      part.b = slabs.b + at * pairs;
      part.b_step = kPanel;
      part.c = whole ? c : slabs.c;
      part.c_step = whole ? p.c_stride : kPanel;
      part.accumulate = whole && accumulate;
      columns > kLanes ? MultiplyPanel<2, kTargetPairs>(part)
                       : MultiplyPanel<1, kTargetPairs>(part);
      if (!whole) CopyRows(slabs.c, kPanel, rows, columns, 1, c, p.c_stride, accumulate);
    }
  }
}

void PairedMatMul(const Product& p) {
  thread_local const auto kSlabs = std::make_unique<Slabs>();
  for (int64_t start = 0; start < p.n; start += kSlabColumns) {
    for (int64_t first = 0; first < p.k; first += kSlabDepth)
      MultiplySlab(p, first, std::min(kSlabDepth, p.k - first), start,
                   std::min(kSlabColumns, p.n - start), *kSlabs);
  }
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ablate::kernels {

HWY_EXPORT(PairedMatMul);
void PairedMatMul(const Product& product) { HWY_DYNAMIC_DISPATCH(PairedMatMul)(product); }

}  // namespace ablate::kernels
#endif
