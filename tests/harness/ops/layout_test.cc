#include "harness/ops/layout.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "harness/ops/arithmetic.h"
#include "harness/ops/indexing.h"
#include "harness/ops/rotary.h"
#include "harness/tensor/arena.h"
#include "harness/tensor/pass.h"
#include "tests/harness/ops/op_checker.h"

namespace ablate {
namespace {

TEST(Layout, SwapsInnerAndLastAxes) {
  CheckOp({{{2, 3, 5, 19}},
           [](const Tensors& x) { return SwapAxes(x[0], 1, 2); },
           [](const Twins& x) {
             return Tabulate({2, 5, 3, 19},
                             [&](const int64_t* i) { return x[0]({i[0], i[2], i[1], i[3]}); });
           }});
  CheckOp({{{3, 5, 19}},
           [](const Tensors& x) { return SwapAxes(x[0], 0, -1); },
           [](const Twins& x) {
             return Tabulate({19, 5, 3},
                             [&](const int64_t* i) { return x[0]({i[2], i[1], i[0]}); });
           }});
}

TEST(Layout, SlicesAndPads) {
  for (const auto [begin, count] : {std::pair{2, 3}, {-2, 5}, {4, 6}, {-1, 9}, {6, 1}, {8, 2}}) {
    CheckOp({{{3, 7, 19}},
             [=](const Tensors& x) { return Slice(x[0], 1, begin, count); },
             [=](const Twins& x) {
               return Tabulate({3, count, 19}, [&](const int64_t* i) {
                 const int64_t t = begin + i[1];
                 return 0 <= t && t < 7 ? x[0]({i[0], t, i[2]}) : 0;
               });
             }});
  }
}

TEST(Layout, Concatenates) {
  CheckOp({{{3, 5, 1}, {3, 5, 18}},
           [](const Tensors& x) { return Concat(x[0], x[1], -1); },
           [](const Twins& x) {
             return Tabulate({3, 5, 19}, [&](const int64_t* i) {
               return i[2] == 0 ? x[0]({i[0], i[1], 0}) : x[1]({i[0], i[1], i[2] - 1});
             });
           }});
}

TEST(Indexing, GathersRepeatedAndAbsentRows) {
  const std::vector<int32_t> ids = {4, 0, -1, 4, 2, 4};
  CheckOp({{{5, 19}},
           [&](const Tensors& x) { return GatherRows(x[0], MakeIndices({2, 3}, ids)); },
           [&](const Twins& x) {
             return Tabulate({6, 19}, [&](const int64_t* i) {
               return ids[i[0]] < 0 ? 0 : x[0]({ids[i[0]], i[1]});
             });
           }});
}

TEST(Indexing, PicksRepeatedAndAbsentColumns) {
  const std::vector<int32_t> ids = {6, 0, -1, 3, 3, 6};
  CheckOp({{{2, 7}},
           [&](const Tensors& x) { return Pick(x[0], MakeIndices({2, 3}, ids)); },
           [&](const Twins& x) {
             return Tabulate(
                 {6}, [&](const int64_t* i) { return ids[*i] < 0 ? 0 : x[0]({*i / 3, ids[*i]}); });
           }});
}

TEST(Indexing, ArgMaxTakesTheFirstOfATieAndMasksFollowLengths) {
  Arena arena;
  const Pass pass(arena, {});
  const std::vector<float> x = {1, 5, 5, -2, -3, -1};
  const Indices best = ArgMax(Tensor::Borrowed({2, 3}, x.data()));
  EXPECT_EQ(std::vector(best.values().begin(), best.values().end()), (std::vector{1, 2}));
  const Tensor mask = LengthMask(MakeIndices({2}, {2, 4}), 1, 3);
  EXPECT_EQ(std::vector(mask.values().begin(), mask.values().end()),
            (std::vector<float>{1, 0, 0, 1, 1, 1}));
}

TEST(Rotary, TurnsPairs) {
  const auto angle = [](int64_t t, int64_t channel) {
    return 0.3 * t * (channel - channel % 2 + 1);
  };
  std::vector<float> cosines;
  std::vector<float> sines;
  for (int i = 0; i < 5 * 18; ++i) {
    cosines.push_back(std::cos(angle(i / 18, i % 18)));
    sines.push_back(std::sin(angle(i / 18, i % 18)) * (i % 2 == 0 ? -1 : 1));
  }
  CheckOp({{{2, 5, 3, 18}},
           [&](const Tensors& x) {
             return RotatePairs(x[0], Tensor::Borrowed({5, 18}, cosines.data()),
                                Tensor::Borrowed({5, 18}, sines.data()));
           },
           [&](const Twins& x) {
             return Tabulate(x[0].shape, [&](const int64_t* i) {
               const double a = x[0]({i[0], i[1], i[2], i[3] & ~1});
               const double b = x[0]({i[0], i[1], i[2], i[3] | 1});
               const double turn = angle(i[1], i[3]);
               return i[3] % 2 == 0 ? a * std::cos(turn) - b * std::sin(turn)
                                    : a * std::sin(turn) + b * std::cos(turn);
             });
           }});
}

TEST(Shapes, AMismatchIsThrownWithTheOpAndBothShapes) {
  Arena arena;
  const Pass pass(arena, {});
  EXPECT_THAT([] { Full({2, 3}, 0) + Full({2}, 0); },
              testing::ThrowsMessage<ShapeError>("add: shapes [2, 3] and [2] do not broadcast"));
}

}  // namespace
}  // namespace ablate
