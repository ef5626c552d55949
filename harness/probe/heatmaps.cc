#include "harness/probe/heatmaps.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <span>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "harness/ops/arithmetic.h"
#include "harness/tensor/arena.h"

namespace ablate {
namespace {

Chart Matrix(std::string title, const char* y, const char* x, int64_t columns,
             std::span<const float> values) {
  return {.title = std::move(title),
          .kind = "matrix",
          .content = chart::Heatmap{x, y, columns, {values.begin(), values.end()}}};
}

std::vector<float> CosineSimilarities(std::span<const float> table, int64_t rows) {
  const int64_t width = std::ssize(table) / rows;
  const auto dot = [&](int64_t a, int64_t b) {
    const std::span<const float> row = table.subspan(a * width, width);
    return std::inner_product(row.begin(), row.end(), &table[b * width], 0.0);
  };
  std::vector<float> similarities;
  for (int64_t a = 0; a < rows; ++a) {
    for (int64_t b = 0; b < rows; ++b)
      similarities.push_back(dot(a, b) / std::sqrt(dot(a, a) * dot(b, b)));
  }
  return similarities;
}

// Up to the last key that has any weight, which leaves out the padding.
int64_t KeysInUse(const Tensor& weights, int64_t most) {
  int64_t keys = 1;
  for (int64_t i = 0; i < weights.size(); ++i) {
    if (weights.data()[i] != 0) keys = std::max(keys, i % weights.dim(3) + 1);
  }
  return std::min(keys, most);
}

// weights: [batch, heads, queries, keys], of which the first `queries` and `keys` are drawn.
Chart HeadChart(std::string title, const Tensor& weights, int64_t head, const Indices& lengths,
                int64_t queries, int64_t keys) {
  std::vector<float> means(queries * keys);
  for (int64_t query = 0; query < queries; ++query) {
    const auto reaches = [query](int32_t length) { return query < length; };
    const float share = 1.0F / std::ranges::count_if(lengths.values(), reaches);
    for (int64_t row = 0; row < weights.dim(0); ++row) {
      if (!reaches(lengths.data()[row])) continue;
      const float* line = weights.data() +
                          ((row * weights.dim(1) + head) * weights.dim(2) + query) * weights.dim(3);
      for (int64_t key = 0; key < keys; ++key) means[query * keys + key] += share * line[key];
    }
  }
  return Matrix(std::move(title), "query", "key", keys, means);
}

}  // namespace

std::vector<Chart> PositionCharts(const Model& model, int64_t max_positions) {
  const int64_t positions = std::min(max_positions, model.task().max_length);
  const int64_t width = model.config().width;
  Arena arena;
  const Pass pass(arena, {});
  model.parameters().Bind();
  const Context context = {
      .lengths = Indices::Filled({1}, [&](std::span<int32_t> length) { length[0] = positions; })};
  for (const float input : {0, 1}) {
    const Tensor table = model.position().Forward(Full({1, positions, width}, input), context);
    if (std::ranges::count(table.values(), input) == table.size()) continue;
    return {Matrix(input == 0 ? "table, added" : "table, multiplied in", "position", "channel",
                   width, table.values()),
            Matrix("cosine similarity", "position", "position", positions,
                   CosineSimilarities(table.values(), positions))};
  }
  return {};
}

std::vector<Chart> AttentionCharts(const Model& model, const Batch& batch, int64_t max_positions) {
  Arena arena;
  const Pass pass(arena, {});
  model.parameters().Bind();
  std::vector<Chart> charts;
  std::map<std::string_view, int> uses;
  Context context;
  context.on_attention = [&](std::string_view path, const Tensor& weights) {
    std::string name = absl::StrReplaceAll(path, {{".mixer", ""}, {"cross_attention", "cross"}});
    if (const int use = ++uses[path]; use > 1) absl::StrAppend(&name, ", use ", use);
    const int64_t queries = std::min<int64_t>(
        {max_positions, weights.dim(2), std::ranges::max(context.lengths.values())});
    const int64_t keys = KeysInUse(weights, max_positions);
    for (int64_t head = 0; head < weights.dim(1); ++head) {
      charts.push_back(HeadChart(absl::StrCat(name, ", head ", head), weights, head,
                                 context.lengths, queries, keys));
    }
  };
  model.Forward(batch, context);
  return charts;
}

}  // namespace ablate
