#include "harness/ops/indexing.h"

#include <algorithm>

#include "absl/log/check.h"
#include "harness/kernels/arithmetic.h"
#include "harness/tensor/graph.h"
#include "harness/tensor/op.h"

namespace ablate {

Tensor GatherRows(const Tensor& table, const Indices& ids) {
  if (IsRecording())
    return Record("gather_rows", [&] { return GatherRows(table, ids); }, table, ids);
  CHECK_SHAPES(table.shape().rank() == 2, "gather_rows from ", table.shape());
  const Op op("gather_rows");
  const int64_t width = table.dim(1);
  const Tensor y = Tensor::Filled(ids.shape().Appended(width), [&](std::span<float> out) {
    CHECK_LT(std::ranges::max(ids.values()), table.dim(0)) << "gather_rows: an id is too large";
    kernels::GatherRows(table.data(), ids.data(), ids.size(), width, out.data());
  });
  return op.Result(y, {table}, [ids, width, dtable = table.gradient()](const float* dy) {
    kernels::ScatterRows(dy, ids.data(), ids.size(), width, dtable.ForAdding());
  });
}

Tensor Pick(const Tensor& x, const Indices& ids) {
  if (IsRecording()) return Record("pick", [&] { return Pick(x, ids); }, x, ids);
  CHECK_SHAPES(x.shape().With(-1, 1) == ids.shape().With(-1, 1), "pick of ", ids.shape(), " from ",
               x.shape());
  const Op op("pick");
  const auto for_each = [ids, width = x.dim(-1)](const auto& visit) {
    const int64_t count = ids.dim(-1);
    const int64_t rows = ids.shape().rows();
    for (int64_t row = 0, i = 0; row < rows; ++row) {
      for (const int32_t id : ids.values().subspan(i, count)) {
        if (id >= 0) visit(i, row * width + id);
        ++i;
      }
    }
  };
  const Tensor y = Tensor::Filled(ids.shape(), [&](std::span<float> out) {
    CHECK_LT(std::ranges::max(ids.values()), x.dim(-1)) << "pick: an id is too large";
    std::ranges::fill(out, 0.0F);
    for_each([&](int64_t to, int64_t from) { out[to] = x.data()[from]; });
  });
  return op.Result(y, {x}, [for_each, gradient = x.gradient()](const float* dy) {
    float* dx = gradient.ForAdding();
    for_each([&](int64_t to, int64_t from) { dx[from] += dy[to]; });
  });
}

Indices ArgMax(const Tensor& x) {
  if (IsRecording()) return Record("arg_max", [&] { return ArgMax(x); }, x);
  const Op op("arg_max");
  const int64_t width = x.dim(-1);
  return Indices::Filled(x.shape().Without(-1), [&](std::span<int32_t> best) {
    const float* row = x.data();
    for (int32_t& column : best) {
      column = 0;
      float top = row[0];  // max_element would load it again for each comparison
      for (int32_t i = 1; i < width; ++i) {
        if (row[i] > top) [[unlikely]] {
          top = row[i];
          column = i;
        }
      }
      row += width;
    }
    op.Freeze(best);
  });
}

Tensor LengthMask(const Indices& lengths, int64_t offset, int64_t count) {
  if (IsRecording()) {
    return Record(
        "length_mask", [&] { return LengthMask(lengths, offset, count); }, lengths, count, offset);
  }
  return Tensor::Filled({lengths.size(), count, 1}, [&](std::span<float> mask) {
    auto next = mask.begin();
    for (const int32_t length : lengths.values()) {
      for (int64_t t = 0; t < count; ++t) *next++ = offset + t < length ? 1 : 0;
    }
  });
}

}  // namespace ablate
