#include "harness/ops/attention.h"

#include <gtest/gtest.h>

#include <cmath>

#include "harness/ops/arithmetic.h"
#include "harness/tensor/arena.h"
#include "harness/tensor/pass.h"
#include "tests/harness/ops/op_checker.h"

namespace ablate {
namespace {

struct Setting {
  int64_t queries = 37;
  int64_t keys = 37;
  std::vector<int32_t> lengths = {37, 18};
  int64_t heads = 2;
  int64_t key_heads = 2;
  int64_t width = 5;
  int64_t value_width = 5;
  Visibility visibility;
  double soft_cap = 0;
  double dropout = 0;

  int64_t batch() const { return std::ssize(lengths); }
  Shape weights() const { return {batch(), heads, queries, keys}; }
  Shape bias() const { return {heads, queries + keys - 1}; }
  AttentionMask Mask(const Tensor& bias) const {
    return {MakeIndices({batch()}, lengths), visibility, bias};
  }
};

constexpr double kScale = 0.4;
const NoiseSource kNoise = {Random(9), 3};

// score(row, head, query, key) → the weights.
template <typename Score>
std::vector<double> Weights(const Setting& s, const Doubles& bias, const Score& score) {
  std::vector<double> weights = Tabulate(s.weights(), [&](const int64_t* i) {
    const int64_t behind = i[2] + s.visibility.offset - i[3];
    if (i[3] >= s.lengths[i[0]] || (s.visibility.causal && behind < 0) ||
        (s.visibility.window > 0 && std::abs(behind) >= s.visibility.window)) {
      return 0.0;
    }
    return std::exp(score(i[0], i[1], i[2], i[3]) + bias({i[1], i[3] - i[2] + s.queries - 1}));
  });
  for (double* row = weights.data(); row < weights.data() + weights.size(); row += s.keys) {
    double total = 0;
    for (int64_t j = 0; j < s.keys; ++j) total += row[j];
    for (int64_t j = 0; total > 0 && j < s.keys; ++j) row[j] /= total;
  }
  return weights;
}

std::vector<double> DropoutFactors(const Setting& s) {
  Arena arena;
  const Pass pass(arena, {});
  const Tensor factors = Drop(Full(s.weights(), 1), s.dropout, kNoise);
  return {factors.values().begin(), factors.values().end()};
}

void CheckAttend(const Setting& s) {
  const std::vector<double> factors = DropoutFactors(s);
  const auto key_at = [&](int64_t row, int64_t key, int64_t head) {
    return (row * s.keys + key) * s.key_heads + head * s.key_heads / s.heads;
  };
  const auto twin = [&](const Twins& x) {
    const auto score = [&](int64_t row, int64_t head, int64_t query, int64_t key) {
      const double* q = &x[0].values[((row * s.queries + query) * s.heads + head) * s.width];
      const double* k = &x[1].values[key_at(row, key, head) * s.width];
      double sum = 0;
      for (int64_t c = 0; c < s.width; ++c) sum += kScale * q[c] * k[c];
      return s.soft_cap > 0 ? s.soft_cap * std::tanh(sum / s.soft_cap) : sum;
    };
    const std::vector<double> weights = Weights(s, x[3], score);
    return Tabulate({s.batch(), s.queries, s.heads, s.value_width}, [&](const int64_t* i) {
      const int64_t start = ((i[0] * s.heads + i[2]) * s.queries + i[1]) * s.keys;
      const double* weight = &weights[start];
      const double* factor = &factors[start];
      const double* v = &x[2].values[key_at(i[0], 0, i[2]) * s.value_width + i[3]];
      double sum = 0;
      for (int64_t j = 0; j < s.keys; ++j) {
        sum += weight[j] * factor[j] * v[j * s.key_heads * s.value_width];
      }
      return sum;
    });
  };
  CheckOp({{{s.batch(), s.queries, s.heads, s.width},
            {s.batch(), s.keys, s.key_heads, s.width},
            {s.batch(), s.keys, s.key_heads, s.value_width},
            s.bias()},
           [&](const Tensors& x) {
             return Attend(x[0], x[1], x[2], s.Mask(x[3]), {kScale, s.soft_cap, s.dropout, kNoise});
           },
           twin});
}

TEST(Attend, Bidirectional) { CheckAttend({}); }
TEST(Attend, Causal) { CheckAttend({.visibility = {.causal = true}}); }
TEST(Attend, GroupedHeadsOfOtherWidths) {
  CheckAttend({.heads = 4, .key_heads = 2, .width = 16, .value_width = 35});
}
TEST(Attend, SeveralChunksOfKeys) {
  CheckAttend({.queries = 19, .keys = 203, .lengths = {203, 97}, .heads = 1, .key_heads = 1});
  CheckAttend({.queries = 110,
               .keys = 110,
               .lengths = {110},
               .heads = 1,
               .key_heads = 1,
               .visibility = {.causal = true}});
}
TEST(Attend, WindowsLeavePaddedQueriesNoKey) {
  CheckAttend({.visibility = {.causal = true, .window = 7}});
  CheckAttend({.visibility = {.window = 4}});
}
TEST(Attend, FewQueriesAfterAPrefix) {
  CheckAttend({.queries = 1, .key_heads = 1, .visibility = {true, 20, 36}, .soft_cap = 1.5});
  CheckAttend({.queries = 3, .visibility = {true, 0, 34}});
  CheckAttend({.queries = 1, .keys = 1, .lengths = {1}});
}
// The last keys of a causal tile meet only its second half, wherever the queries and the keys end.
TEST(Attend, TilesOnTheDiagonal) {
  for (const int32_t length : {8, 9, 16, 17, 25, 32, 49}) {
    for (const int32_t offset : {0, 3}) {
      CheckAttend({.queries = length,
                   .keys = length + offset,
                   .lengths = {length + offset, length - 1},
                   .heads = 1,
                   .key_heads = 1,
                   .width = 16,
                   .visibility = {.causal = true, .offset = offset},
                   .dropout = offset * 0.1});
    }
  }
}
TEST(Attend, SoftCap) { CheckAttend({.visibility = {.causal = true}, .soft_cap = 1.5}); }
TEST(Attend, DropsTheWeightsThatDropWould) { CheckAttend({.dropout = 0.3}); }

TEST(Attend, MemoryIsLinearInLength) {
  const auto bytes = [](int32_t length) {
    Arena arena(/*shape_only=*/true);
    Pass pass(arena, {.differentiate = true});
    const Tensor x = Tensor::Leaf(Tensor::Empty({1, length, 4, 32}));
    pass.Backward(Sum(Attend(x, x, x, {MakeIndices({1}, {length})}, {})));
    return static_cast<double>(arena.bytes());
  };
  EXPECT_NEAR(bytes(8192) / bytes(1024), 8, 0.1);
}

TEST(AttentionWeights, MasksOwnAndSharedScores) {
  for (const Visibility visibility : {Visibility{}, {true, 0, 0}, {false, 4, 0}, {true, 7, 2}}) {
    for (const int64_t batch : {1, 2}) {
      const Setting s = {.queries = 19, .keys = 21, .lengths = {21, 9}, .visibility = visibility};
      CheckOp({{s.weights().With(0, batch), s.bias()},
               [&](const Tensors& x) { return AttentionWeights(x[0], s.Mask(x[1])); },
               [&](const Twins& x) {
                 return Weights(s, x[1], [&](auto... place) { return x[0]({place...}); });
               }});
    }
  }
}

}  // namespace
}  // namespace ablate
