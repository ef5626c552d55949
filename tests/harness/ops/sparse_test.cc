// The ops that choose, and those that do only the chosen work.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "base/random.h"
#include "harness/ops/arithmetic.h"
#include "harness/ops/indexing.h"
#include "harness/ops/routing.h"
#include "harness/ops/top_k.h"
#include "harness/tensor/arena.h"
#include "harness/tensor/frozen_choices.h"
#include "harness/tensor/pass.h"
#include "tests/harness/ops/op_checker.h"

namespace ablate {
namespace {

using Ids = std::vector<int32_t>;

Ids IdsOf(const Indices& ids) { return {ids.values().begin(), ids.values().end()}; }

Tensor Numbers(const Shape& shape, const std::vector<float>& values) {
  return Tensor::Filled(shape, [&](std::span<float> y) { std::ranges::copy(values, y.begin()); });
}

Tensor Gaussian(const Shape& shape, Random random) {
  return Tensor::Filled(shape, [&](std::span<float> y) {
    for (float& value : y) value = random.Normal();
  });
}

// From -1 to groups - 1.
Ids RandomChoices(int64_t count, int64_t groups, Random random) {
  Ids choices(count);
  for (int32_t& choice : choices) choice = random.Below(groups + 1) - 1;
  return choices;
}

TEST(TopK, OrdersByValueThenByColumn) {
  Arena arena;
  const Pass pass(arena, {});
  const Tensor x = Numbers({2, 5}, {1, 4, 4, -2, 9, 5, 4, 3, 2, 1});
  EXPECT_EQ(IdsOf(TopK(x, 3)), Ids({4, 1, 2, 0, 1, 2}));
  EXPECT_EQ(IdsOf(TopK(x, 5)), Ids({4, 1, 2, 0, 3, 0, 1, 2, 3, 4}));
  EXPECT_EQ(IdsOf(TopK(Full({1, 4}, std::numeric_limits<double>::quiet_NaN()), 2)), Ids({0, 1}));
}

TEST(TopK, FrozenChoicesAreRepeated) {
  Arena arena;
  FrozenChoices choices;
  const Pass pass(arena, {.choices = &choices});
  const Tensor x = Numbers({2, 3}, {1, 2, 3, 20, 30, 10});
  TopK(x, 1);
  TopPairs(x, 1);
  choices.Replay();
  EXPECT_EQ(IdsOf(TopK(x * -1, 1)), Ids({2, 1}));
  const BestPairs best = TopPairs(x * -1, 1);
  EXPECT_EQ(IdsOf(best.pairs), Ids({2 * 3 + 1}));
  EXPECT_EQ(best.sums.data()[0], -33);
}

TEST(TopPairs, MatchesSortingAllSums) {
  for (const int64_t k : {1, 4, 9}) {
    CheckOp({{{3, 2, 9}},
             [=](const Tensors& x) { return TopPairs(x[0], k).sums; },
             [=](const Twins& x) {
               return Tabulate({3, k}, [&](const int64_t* i) {
                 std::vector<double> sums = Tabulate({9, 9}, [&](const int64_t* pair) {
                   return x[0]({i[0], 0, pair[0]}) + x[0]({i[0], 1, pair[1]});
                 });
                 std::ranges::sort(sums, std::greater());
                 return sums[i[1]];
               });
             }});
  }
}

TEST(WeightedRows, WithRepeatedAndMissingIds) {
  const Ids ids = {2, 2, -1, 0, 4, 2};
  CheckOp({{{5, 19}, {2, 3}},
           [&](const Tensors& x) { return WeightedRows(x[0], MakeIndices({2, 3}, ids), x[1]); },
           [&](const Twins& x) {
             return Tabulate({2, 19}, [&](const int64_t* i) {
               double sum = 0;
               for (int64_t j = 3 * i[0]; j < 3 * i[0] + 3; ++j) {
                 if (ids[j] >= 0) sum += x[1][j] * x[0]({ids[j], i[1]});
               }
               return sum;
             });
           }});
}

TEST(Admit, ServesEachSequenceInOrderAsCapacityGrows) {
  Arena arena;
  const Pass pass(arena, {});
  const Capacity capacity = {.spare = 1, .per_token = 0.25};
  const Tensor loads = Full({2, 2}, 0);
  const Indices choices = MakeIndices({2, 5, 1}, {0, 0, 1, 0, 0, 1, 1, 1, 1, 1});
  const Tensor wanted = Numbers({2, 5, 1}, {1, 1, 1, 1, 1, 0, 1, 1, 0, 0});
  EXPECT_EQ(IdsOf(Admit(choices, wanted, capacity, 0, loads)),
            Ids({0, -1, 1, 0, -1, -1, 1, -1, -1, -1}));
  EXPECT_EQ(IdsOf(Admit(MakeIndices({2, 1, 1}, {0, 1}), Full({2, 1, 1}, 1), capacity, 5, loads)),
            Ids({-1, 1}));
}

// x [rows, in] by the matrices that `choices` name: [rows, k, out].
Tensor ByChoice(const Tensor& x, const Tensor& w, const Ids& choices) {
  const Groups groups(MakeIndices({x.dim(0), std::ssize(choices) / x.dim(0)}, choices), w.dim(0));
  return GatherRows(GroupedMatMul(GatherRows(x, groups.rows), w, groups), groups.slots);
}

TEST(GroupedMatMul, WithEmptyAndManyTiledGroups) {
  for (const Ids& choices : {RandomChoices(140, 2, Random(0)), Ids(140, 2), Ids(140, -1)}) {
    CheckOp({{{70, 3}, {3, 3, 5}},
             [&](const Tensors& x) { return ByChoice(x[0], x[1], choices); },
             [&](const Twins& x) {
               return Tabulate({70, 2, 5}, [&](const int64_t* i) {
                 const int64_t group = choices[2 * i[0] + i[1]];
                 double sum = 0;
                 for (int64_t c = 0; group >= 0 && c < 3; ++c) {
                   sum += x[0]({i[0], c}) * x[1]({group, c, i[2]});
                 }
                 return sum;
               });
             }});
  }
}

TEST(GroupedMatMul, NoBitOfARowDependsOnOtherRowsChoices) {
  Arena arena;
  const Pass pass(arena, {});
  for (const Shape& size :
       {Shape{7, 12, 18}, {21, 64, 256}, {301, 128, 70}, {75, 600, 300}, {200, 520, 260}}) {
    const int64_t rows = size[0];
    const int64_t out = size[2];
    const Tensor x = Gaussian({rows, size[1]}, Random(1));
    const Tensor w = Gaussian({2, size[1], out}, Random(2));
    const Tensor all = ByChoice(x, w, Ids(rows, 1));
    for (int trial = 0; trial < 4; ++trial) {
      const Ids choices = RandomChoices(rows, 2, Random(trial));
      const Tensor some = ByChoice(x, w, choices);
      for (int64_t i = 0; i < rows * out; ++i) {
        if (choices[i / out] != 1) continue;
        ASSERT_EQ(some.data()[i], all.data()[i]) << size << ", row " << i / out;
      }
    }
  }
}

TEST(GroupCrossEntropy, OnlyForTheRowsInTheGroup) {
  for (const Ids& targets : {RandomChoices(45, 11, Random(0)), Ids(45, -1)}) {
    Ids inside = targets;
    for (int32_t& group : inside) group = std::min(group, 0);
    CheckOp({{{45, 4}, {11, 4}},
             [&](const Tensors& x) {
               const Groups group(MakeIndices({45, 1}, inside), 1);
               return GroupCrossEntropy(GatherRows(x[0], group.rows), x[1],
                                        MakeIndices({45, 1}, targets), group);
             },
             [&](const Twins& x) {
               return Tabulate({45, 1}, [&](const int64_t* i) {
                 if (targets[i[0]] < 0) return 0.0;
                 const std::vector<double> powers = Tabulate({11}, [&](const int64_t* token) {
                   double logit = 0;
                   for (int64_t c = 0; c < 4; ++c) logit += x[0]({i[0], c}) * x[1]({token[0], c});
                   return std::exp(logit);
                 });
                 return std::log(std::reduce(powers.begin(), powers.end()) / powers[targets[i[0]]]);
               });
             }});
  }
}

}  // namespace
}  // namespace ablate
