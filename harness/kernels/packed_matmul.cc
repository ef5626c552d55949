// A block of b is packed into panels, which stay in the second-level cache. Each strip of a's rows
// then meets all of them, so that a is read, and c written, once and in order.

#include "harness/kernels/packed_matmul.h"

#include <algorithm>
#include <memory>

#include "harness/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/kernels/packed_matmul.cc"
#include "hwy/foreach_target.h"

#include "harness/kernels/panel-inl.h"
#include "harness/kernels/register_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

constexpr int64_t kLine = 16;              // floats in a cache line
constexpr int64_t kBlockFloats = 1 << 16;  // half of a second-level cache of 512 KB
constexpr int64_t kMaxDepth = 256;

// Of a transposed a, a band of rows is packed too, and shares the first-level cache with a panel.
constexpr int64_t kBand = 24;
constexpr int64_t kMaxPackedDepth = 128;

struct Packs {
  alignas(sizeof(Vector)) float a[kMaxPackedDepth * kBand];
  alignas(sizeof(Vector)) float b[kBlockFloats];
  alignas(sizeof(Vector)) float c[kBand * kPanel];
};

// to [depth, kColumns] = from. No prefetcher follows rows that lie far apart, so this one asks.
template <int kColumns>
HWY_INLINE void PackRows(const float* from, int64_t step, int64_t depth, float* to) {
  HWY_UNROLL(2)
  for (int64_t k = 0; k < depth; ++k, from += step, to += kColumns) {
    HWY_UNROLL(2)
    for (int at = kColumns - 1; at >= 0; at -= kLine) __builtin_prefetch(from + 8 * step + at);
    HWY_UNROLL(6)
    for (int at = 0; at < kColumns; at += kStripRows) {
      hn::Store(hn::LoadU(Strip(), from + at), Strip(), to + at);
    }
  }
}

// to [panels, depth, kPanel] = b [depth, columns]. Nothing reads the results of a panel's padding.
void PackPanels(Matrix b, int64_t depth, int64_t columns, float* to) {
  if (b.transposed) {
    for (int64_t column = 0; column < columns; column += kPanel) {
      Transpose(b.From(0, column).data, b.stride, std::min(kPanel, columns - column), depth, 1,
                to + column * depth, kPanel);
    }
    return;
  }
  const int64_t whole = columns / kPanel * kPanel;
  constexpr int64_t kRowsAtOnce = 8;
  for (int64_t k = 0; k < depth; k += kRowsAtOnce) {
    for (int64_t column = 0; column < whole; column += kPanel) {
      PackRows<kPanel>(b.From(k, column).data, b.stride, std::min(kRowsAtOnce, depth - k),
                       to + column * depth + k * kPanel);
    }
  }
  if (whole < columns) {
    CopyRows(b.data + whole, b.stride, depth, columns - whole, 1, to + whole * depth, kPanel);
  }
}

// The next block of a transposed a, which is fetched a few lines with each tile. It is mostly an
// activation that has left the cache since the forward pass.
struct Prefetch {
  const float* next = nullptr;
  int64_t lines = 0;
};

// `strip` is the product with the first of the panels.
template <Layout kLayout, int kRows>
HWY_NOINLINE void MultiplyStrip(const PanelProduct& strip, int64_t panels, Prefetch& prefetch) {
  PanelProduct p = strip;  // a copy, which stores cannot alias
  if (kLayout == Layout::kColumns) p.a_depth_step = kBand;
  for (; panels > 0; --panels) {
    const float* c = p.c;
    HWY_UNROLL(8)
    for (int i = 0; i < kRows; ++i, c = Opaque(c + p.c_step)) __builtin_prefetch(c);
    if (kLayout == Layout::kColumns) {
      for (int64_t i = 0; i < prefetch.lines; ++i) {
        __builtin_prefetch(prefetch.next + i * kLine, 0, 2);
      }
      prefetch.next += prefetch.lines * kLine;
    }
    MultiplyTile<kLayout, kRows>(p);
    p.b += p.depth * kPanel;
    p.c += kPanel;
    if (p.bias != nullptr) p.bias += kPanel;
  }
}

// For what fills no tile: the panel at `column`, of which `columns` count.
void MultiplyEdge(const PanelProduct& band, int64_t column, int64_t columns, Packs& packs) {
  PanelProduct edge = band;
  edge.b += column * band.depth;
  edge.c = packs.c;
  edge.c_step = kPanel;
  edge.accumulate = false;
  columns > kLanes ? MultiplyPanel<2>(edge) : MultiplyPanel<1>(edge);
  if (band.bias != nullptr) {
    CopyRows(band.bias + column, 0, band.rows, columns, 1, packs.c, kPanel, true);
  }
  CopyRows(packs.c, kPanel, band.rows, columns, 1, band.c + column, band.c_step, band.accumulate);
}

template <Layout kLayout>
void MultiplyBand(PanelProduct band, int64_t columns, Packs& packs, Prefetch& prefetch) {
  const int64_t panels = columns / kPanel;
  if (columns % kPanel != 0) MultiplyEdge(band, panels * kPanel, columns % kPanel, packs);
  for (; FillsTile<kTileRows>(band.rows); band = WithoutRows(band, kTileRows)) {
    MultiplyStrip<kLayout, kTileRows>(band, panels, prefetch);
  }
  for (; band.rows >= 4; band = WithoutRows(band, 4)) {
    MultiplyStrip<kLayout, 4>(band, panels, prefetch);
  }
  for (int64_t i = 0; band.rows > 0 && i < panels; ++i) {
    MultiplyEdge(band, i * kPanel, kPanel, packs);
  }
}

// A product whose b fits the packs.
void MultiplyBlock(const Product& p, Packs& packs, Prefetch prefetch) {
  PackPanels(p.b, p.k, p.n, packs.b);
  for (int64_t row = 0; row < p.m; row += kBand) {
    const int64_t rows = std::min(kBand, p.m - row);
    const float* const a = p.a.From(row, 0).data;
    const PanelProduct band = {.rows = rows,
                               .depth = p.k,
                               .a = p.a.transposed ? packs.a : a,
                               .a_row_step = p.a.transposed ? 1 : p.a.stride,
                               .a_depth_step = p.a.transposed ? kBand : 1,
                               .b = packs.b,
                               .b_step = kPanel,
                               .c = p.c.data + row * p.c_stride,
                               .c_step = p.c_stride,
                               .accumulate = p.c.accumulate,
                               .bias = p.bias};
    if (p.a.transposed) {
      rows == kBand ? PackRows<kBand>(a, p.a.stride, p.k, packs.a)
                    : CopyRows(a, p.a.stride, p.k, rows, 1, packs.a, kBand);
      MultiplyBand<Layout::kColumns>(band, p.n, packs, prefetch);
    } else {
      MultiplyBand<Layout::kRows>(band, p.n, packs, prefetch);
    }
  }
}

// Of the first `depth` stored rows of a transposed a, if they leave the packed b room in the cache.
Prefetch PlanPrefetch(const Product& block, const Matrix& a, int64_t depth) {
  if (!a.transposed || depth <= 0 || depth * a.stride > kBlockFloats) return {};
  const int64_t tiles = hwy::DivCeil(block.m, kTileRows) * hwy::DivCeil(block.n, kPanel);
  return {a.data, hwy::DivCeil(depth * block.m, tiles * kLine)};
}

// The least multiple of `grain` that cuts `whole` into as few parts as `limit` allows.
int64_t EvenPart(int64_t whole, int64_t limit, int64_t grain) {
  const int64_t parts = hwy::DivCeil(whole, limit / grain * grain);
  return hwy::RoundUpTo(hwy::DivCeil(whole, parts), grain);
}

void PackedMatMul(const Product& p) {
  thread_local const auto kPacks = std::make_unique<Packs>();
  const int64_t depth = EvenPart(p.k, p.a.transposed ? kMaxPackedDepth : kMaxDepth, kLine);
  const int64_t columns = EvenPart(p.n, kBlockFloats / depth, kPanel);
  for (int64_t first = 0; first < p.k; first += depth) {
    for (int64_t column = 0; column < p.n; column += columns) {
      const Product block = {p.m,
                             std::min(columns, p.n - column),
                             std::min(depth, p.k - first),
                             p.a.From(0, first),
                             p.b.From(first, column),
                             {p.c.data + column, p.c.accumulate || first > 0},
                             p.c_stride,
                             p.bias != nullptr && first == 0 ? p.bias + column : nullptr};
      const int64_t next = first + block.k;
      MultiplyBlock(block, *kPacks,
                    PlanPrefetch(block, p.a.From(0, next), std::min(depth, p.k - next)));
    }
  }
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ablate::kernels {

HWY_EXPORT(PackedMatMul);
void PackedMatMul(const Product& product) { HWY_DYNAMIC_DISPATCH(PackedMatMul)(product); }

}  // namespace ablate::kernels
#endif
