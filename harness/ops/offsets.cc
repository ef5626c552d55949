#include "harness/ops/offsets.h"

#include <algorithm>
#include <numeric>

#include "harness/ops/arithmetic.h"
#include "harness/tensor/graph.h"
#include "harness/tensor/op.h"

namespace ablate {
namespace {

struct Layout {
  int64_t rows, queries, keys, offsets, shift;
};

// Key j of a row has column j + lead from key `begin` up to `end`. The others are clipped.
struct Band {
  int64_t lead, begin, end;
};

Band BandOf(const Layout& layout, int64_t row) {
  const int64_t lead = layout.shift - row % layout.queries;
  return {lead, std::clamp<int64_t>(-lead, 0, layout.keys),
          std::clamp<int64_t>(layout.offsets - lead, 0, layout.keys)};
}

void AddToKeys(const Layout layout, const float* by_offset, float* by_key) {
  for (int64_t row = 0; row < layout.rows; ++row) {
    const auto [lead, begin, end] = BandOf(layout, row);
    const float* from = by_offset + row * layout.offsets;
    float* to = by_key + row * layout.keys;
    const float before = from[0];
    const float after = from[layout.offsets - 1];
    for (int64_t j = 0; j < begin; ++j) to[j] += before;
    for (int64_t j = begin; j < end; ++j) to[j] += from[j + lead];
    for (int64_t j = end; j < layout.keys; ++j) to[j] += after;
  }
}

void AddToOffsets(const Layout layout, const float* by_key, float* by_offset) {
  for (int64_t row = 0; row < layout.rows; ++row) {
    const auto [lead, begin, end] = BandOf(layout, row);
    const float* from = by_key + row * layout.keys;
    float* to = by_offset + row * layout.offsets;
    for (int64_t j = begin; j < end; ++j) to[j + lead] += from[j];
    to[0] += std::reduce(from, from + begin);
    to[layout.offsets - 1] += std::reduce(from + end, from + layout.keys);
  }
}

}  // namespace

Tensor SpreadOverKeys(const Tensor& x, int64_t keys, int64_t shift) {
  if (IsRecording()) {
    return Record(
        "spread_over_keys", [&] { return SpreadOverKeys(x, keys, shift); }, x, keys, shift);
  }
  const Op op("spread_over_keys");
  const Layout layout = {x.shape().rows(), x.dim(-2), keys, x.dim(-1), shift};
  const Tensor y = Full(x.shape().With(-1, keys), 0);
  if (op.computes()) AddToKeys(layout, x.data(), y.data());
  return op.Result(y, {x}, [layout, dx = x.gradient()](const float* dy) {
    AddToOffsets(layout, dy, dx.ForAdding());
  });
}

Tensor SumByOffset(const Tensor& x, int64_t offsets, int64_t shift) {
  if (IsRecording()) {
    return Record(
        "sum_by_offset", [&] { return SumByOffset(x, offsets, shift); }, x, offsets, shift);
  }
  const Op op("sum_by_offset");
  const Layout layout = {x.shape().rows(), x.dim(-2), x.dim(-1), offsets, shift};
  const Tensor y = Full(x.shape().With(-1, offsets), 0);
  if (op.computes()) AddToOffsets(layout, x.data(), y.data());
  return op.Result(y, {x}, [layout, dx = x.gradient()](const float* dy) {
    AddToKeys(layout, dy, dx.ForAdding());
  });
}

}  // namespace ablate
