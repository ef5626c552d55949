#include "harness/kernels/panel_matmul.h"

#include <algorithm>
#include <memory>

#include "harness/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/kernels/panel_matmul.cc"
#include "hwy/foreach_target.h"

#include "harness/kernels/panel_operands-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

// A block of a stays in the second-level cache, and a panel of b in the first.
constexpr int64_t kBlockRows = 240;
constexpr int64_t kBlockDepth = 256;

struct Blocks {
  alignas(sizeof(Vector)) float a[kBlockRows * kBlockDepth];
  alignas(sizeof(Vector)) float b[kBlockDepth * kPanel];
  alignas(sizeof(Vector)) float c[kBlockRows * kPanel];
};

// The stored rows of `matrix`, from the product's `row` and `column` on.
Rows<const float> From(const Matrix& matrix, int64_t row, int64_t column) {
  return {matrix.From(row, column).data, matrix.stride};
}

// c [row + rows, n] (+)= a [row + rows, first + depth] · b [first + depth, n]
void MultiplyBlock(const Product& p, int64_t row, int64_t rows, int64_t first, int64_t depth,
                   Blocks& blocks) {
  const PanelOperands operands;
  const bool accumulate = p.c.accumulate || first > 0;
  Rows<const float> a = From(p.a, row, first);
  if (operands.rounds()) {
    a = p.a.transposed
            ? operands.Make(Depth::kRows, a, depth, rows, {blocks.a, kBlockRows})
            : operands.Make(Depth::kColumns, a, rows, depth, {blocks.a, operands.Stored(depth)});
  }
  for (int64_t column = 0; column < p.n; column += kPanel) {
    const int64_t columns = std::min(kPanel, p.n - column);
    const bool whole = columns % kLanes == 0;
    Rows<const float> b = From(p.b, first, column);
    if (p.b.transposed) {
      Transpose(b.data, b.step, columns, depth, 1, blocks.b, kPanel);
      b = {blocks.b, kPanel};
    }
    if (operands.rounds() || !whole) {
      b = operands.Make(Depth::kRows, b, depth, columns, {blocks.b, kPanel});
    }
    float* const c = p.c.data + row * p.c_stride + column;
    operands.Multiply(
        {rows, depth, a.data, p.a.transposed ? 1 : a.step, p.a.transposed ? a.step : 1, b.data,
         b.step, whole ? c : blocks.c, whole ? p.c_stride : kPanel, whole && accumulate},
        columns);
    if (!whole) CopyRows(blocks.c, kPanel, rows, columns, 1, c, p.c_stride, accumulate);
  }
}

void PanelMatMul(const Product& p) {
  thread_local const auto kBlocks = std::make_unique<Blocks>();
  for (int64_t row = 0; row < p.m; row += kBlockRows) {
    for (int64_t first = 0; first == 0 || first < p.k; first += kBlockDepth) {
      MultiplyBlock(p, row, std::min(kBlockRows, p.m - row), first,
                    std::min(kBlockDepth, p.k - first), *kBlocks);
    }
  }
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ablate::kernels {

HWY_EXPORT(PanelMatMul);
void PanelMatMul(const Product& product) { HWY_DYNAMIC_DISPATCH(PanelMatMul)(product); }

}  // namespace ablate::kernels
#endif
