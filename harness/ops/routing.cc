#include "harness/ops/routing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/log/check.h"
#include "harness/kernels/matmul.h"
#include "harness/kernels/softmax.h"
#include "harness/tensor/graph.h"
#include "harness/tensor/op.h"

namespace ablate {
namespace {

using kernels::Destination;
using kernels::Matrix;
using kernels::Product;

// About half of a group's expected rows, so that its last, partly filled tile wastes little. The
// grain is a multiple of the rows that oneDNN's kernels take at once: any left over would be summed
// in another order.
int64_t TileRows(double expected_rows) {
  constexpr int64_t kGrain = 24;
  return std::clamp<int64_t>(expected_rows / 2 / kGrain, 1, 8) * kGrain;
}

// oneDNN's order of summation depends on the number of rows. If that followed the data, a later
// token would change an earlier one's last bits. So each product has `tile` rows, and the last
// reads and writes up to a tile beyond the group.
void MultiplyInTiles(const Product& whole, int64_t tile) {
  for (int64_t row = 0; row < whole.m; row += tile) {
    kernels::MatMul({tile,
                     whole.n,
                     whole.k,
                     {whole.a.data + row * whole.k, whole.k},
                     whole.b,
                     {whole.c.data + row * whole.n}});
  }
}

Destination From(Destination all, int64_t start) {
  return {all.data == nullptr ? nullptr : all.data + start, all.accumulate};
}

// Completes a gradient whose numbers from `begin` to `end` are zero.
void WriteZeros(Destination out, int64_t begin, int64_t end) {
  if (out.data != nullptr && !out.accumulate) std::fill(out.data + begin, out.data + end, 0.0F);
}

}  // namespace

Indices Admit(const Indices& choices, const Tensor& wanted, const Capacity& capacity,
              int64_t offset, const Tensor& loads) {
  if (IsRecording()) {
    return Record(
        "admit", [&] { return Admit(choices, wanted, capacity, offset, loads); }, choices, wanted,
        loads.dim(1), capacity.spare, capacity.per_token);
  }
  CHECK_SHAPES(choices.shape().rank() == 3 && wanted.shape() == choices.shape() &&
                   loads.dim(0) == choices.dim(0),
               "admit ", choices.shape(), " by ", wanted.shape(), " to ", loads.shape());
  const Op op("route");
  return Indices::Filled(choices.shape(), [&](std::span<int32_t> admitted) {
    CHECK_LT(std::ranges::max(choices.values()), loads.dim(1)) << "admit: no such group";
    const int64_t length = choices.dim(1);
    const int64_t k = choices.dim(2);
    for (int64_t row = 0, i = 0; row < choices.dim(0); ++row) {
      float* load = loads.data() + row * loads.dim(1);
      for (int64_t tokens = offset + 1; tokens <= offset + length; ++tokens) {
        const double limit = capacity.spare + std::floor(capacity.per_token * tokens + 1e-9);
        for (const int64_t end = i + k; i < end; ++i) {
          const int32_t group = choices.data()[i];
          const bool fits = wanted.data()[i] != 0 && load[group] < limit;
          admitted[i] = fits ? group : -1;
          if (fits) ++load[group];
        }
      }
    }
  });
}

Tensor ExcessLoads(const Indices& choices, const Indices& lengths, int64_t groups) {
  if (IsRecording()) {
    return Record(
        "excess_loads", [&] { return ExcessLoads(choices, lengths, groups); }, choices, lengths,
        groups);
  }
  const int64_t tokens = choices.dim(1);
  const int64_t k = choices.dim(2);
  return Tensor::Filled({choices.dim(0), groups}, [&](std::span<float> y) {
    for (int64_t row = 0; row < choices.dim(0); ++row) {
      const int64_t count = std::min<int64_t>(tokens, lengths.data()[row]) * k;
      const std::span<float> own = y.subspan(row * groups, groups);
      std::ranges::fill(own, -static_cast<float>(count) / groups);
      for (const int32_t group : choices.values().subspan(row * tokens * k, count)) ++own[group];
    }
  });
}

Groups::Groups(const Indices& choices, int64_t groups, double share)
    : counted(share * choices.size()),
      tile(TileRows(counted / groups)),
      sizes(Indices::Empty({groups})),
      slots(Indices::Empty(choices.shape())),
      sources(Indices::Empty({choices.size() + tile})),
      rows(Indices::Empty(sources.shape())) {
  if (Graph* graph = Graph::Current()) {
    graph->Add(Graph::Node::Kind::kOp, "sort_into_groups", {choices, groups});
    for (Indices* result : {&sizes, &slots, &sources, &rows}) graph->Define(*result);
    return;
  }
  const Op op("route");
  const Indices next = Indices::Empty({groups});
  if (!op.computes()) return;
  CHECK_LT(std::ranges::max(choices.values()), groups) << "route: no such group";
  std::ranges::fill(sizes.values(), 0);
  for (const int32_t group : choices.values()) {
    if (group >= 0) ++sizes.data()[group];
  }
  std::exclusive_scan(sizes.data(), sizes.data() + groups, next.data(), 0);
  std::ranges::fill(sources.values(), -1);
  std::ranges::fill(rows.values(), -1);
  const int32_t k = choices.dim(-1);
  for (int32_t place = 0; const int32_t group : choices.values()) {
    const int32_t slot = group < 0 ? -1 : next.data()[group]++;
    slots.data()[place] = slot;
    if (slot >= 0) {
      sources.data()[slot] = place;
      rows.data()[slot] = place / k;
    }
    ++place;
  }
}

Tensor GroupedMatMul(const Tensor& x, const Tensor& w, const Groups& groups) {
  if (IsRecording()) {
    return Record(
        "grouped_matmul", [&] { return GroupedMatMul(x, w, groups); }, x, w, groups.sizes);
  }
  const int64_t slots = groups.rows.size();
  const int64_t in = w.dim(1);
  const int64_t out = w.dim(2);
  CHECK_SHAPES(x.shape() == Shape({slots, in}) && w.dim(0) == groups.sizes.size(),
               "grouped_matmul of ", x.shape(), " and ", w.shape());
  const Op op("grouped_matmul", 2 * groups.counted * in * out);
  const Tensor y = Tensor::Filled({slots, out}, [&](std::span<float> all) {
    int64_t first = 0;
    for (const float* matrix = w.data(); const int32_t size : groups.sizes.values()) {
      MultiplyInTiles(
          {size, out, in, {x.data() + first * in, in}, {matrix, out}, {&all[first * out]}},
          groups.tile);
      first += size;
      matrix += in * out;
    }
    std::ranges::fill(all.subspan(first * out), 0.0F);
  });
  return op.Result(y, {x, w}, [=, sizes = groups.sizes](const float* dy) {
    const Destination dx = x.gradient().ForWriting();
    const Destination dw = w.gradient().ForWriting();
    int64_t first = 0;
    for (int64_t at = 0; const int32_t size : sizes.values()) {
      const Matrix dc = {dy + first * out, out};
      if (size == 0) {
        WriteZeros(dw, at, at + in * out);
      } else {
        kernels::MatMulOnce({size, in, out, dc, {w.data() + at, out, true}, From(dx, first * in)});
        kernels::MatMulOnce({in, out, size, {x.data() + first * in, in, true}, dc, From(dw, at)});
      }
      first += size;
      at += in * out;
    }
    WriteZeros(dx, first * in, x.size());
  });
}

Tensor GroupCrossEntropy(const Tensor& x, const Tensor& table, const Indices& targets,
                         const Groups& group) {
  if (IsRecording()) {
    return Record(
        "group_cross_entropy", [&] { return GroupCrossEntropy(x, table, targets, group); }, x,
        table, targets, group.rows, group.sizes);
  }
  const int64_t slots = group.rows.size();
  const int64_t classes = table.dim(0);
  const int64_t width = table.dim(1);
  CHECK_SHAPES(x.shape() == Shape({slots, width}) && group.sizes.size() == 1 &&
                   targets.size() == group.slots.size(),
               "group_cross_entropy of ", x.shape(), " and ", table.shape());
  const Op op("group_cross_entropy", 2 * group.counted * width * classes);
  const Tensor logits = Tensor::Empty({slots, classes});
  const Tensor log_totals = Tensor::Empty({slots});
  const auto target_logit = [=, rows = group.rows](int64_t slot) -> float& {
    const int32_t target = targets.data()[rows.data()[slot]];
    CHECK(target >= 0 && target < classes) << "group_cross_entropy: no class " << target;
    return logits.data()[slot * classes + target];
  };
  const Tensor y = Tensor::Filled(targets.shape(), [&](std::span<float> losses) {
    const int64_t size = *group.sizes.data();
    MultiplyInTiles(
        {size, classes, width, {x.data(), width}, {table.data(), width, true}, {logits.data()}},
        group.tile);
    kernels::LogSumExp(logits.data(), size, classes, log_totals.data());
    std::ranges::fill(losses, 0.0F);
    for (int64_t slot = 0; slot < size; ++slot) {
      losses[group.rows.data()[slot]] = log_totals.data()[slot] - target_logit(slot);
    }
  });
  // The logits give way to their gradient.
  return op.Result(y, {x, table}, [=](const float* dy) {
    const int64_t size = *group.sizes.data();
    for (int64_t slot = 0; slot < size; ++slot) {
      float* row = logits.data() + slot * classes;
      const float weight = dy[group.rows.data()[slot]];
      kernels::LogSumExpBackward(row, log_totals.data() + slot, &weight, 1, classes, {row});
      target_logit(slot) -= weight;
    }
    const Destination dx = x.gradient().ForWriting();
    const Destination dtable = table.gradient().ForWriting();
    WriteZeros(dx, size * width, x.size());
    if (size == 0) return WriteZeros(dtable, 0, table.size());
    const Matrix dlogits = {logits.data(), classes};
    kernels::MatMulOnce({size, width, classes, dlogits, {table.data(), width}, dx});
    kernels::MatMulOnce({classes, width, size, dlogits.Transposed(), {x.data(), width}, dtable});
  });
}

}  // namespace ablate
