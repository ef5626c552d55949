// Fused expressions, and the other ops that came with them.

#include <gtest/gtest.h>

#include <cmath>

#include "harness/ops/attention.h"
#include "harness/ops/cumulative.h"
#include "harness/ops/lazy.h"
#include "harness/ops/matmul.h"
#include "harness/ops/restride.h"
#include "harness/ops/weighted_sum.h"
#include "tests/harness/ops/op_checker.h"

namespace ablate {
namespace {

// Rows shorter and longer than a block, with each way of repeating an input.
TEST(Fused, BroadcastsItsInputs) {
  for (const Shape& shape : {Shape{2, 3, 5}, Shape{2, 41, 19}, Shape{1, 2, 531}}) {
    for (const Shape& other :
         {shape, Shape{1}, Shape{shape[2]}, shape.With(2, 1), shape.With(1, 1)}) {
      SCOPED_TRACE(testing::Message() << shape << " and " << other);
      CheckOp({{shape, other, {shape[1], 1}},
               [](const Tensors& x) {
                 const Lazy a(x[0]);
                 const Lazy product = a * Lazy(x[1]);
                 return ((3 - 2 * Apply(Function::kSin, product)) * product / (1 + a * a) -
                         Lazy(x[2]))
                     .Evaluate();
               },
               [&](const Twins& x) {
                 return Tabulate(shape, [&](const int64_t* i) {
                   const double a = x[0]({i[0], i[1], i[2]});
                   const double product = a * x[1]({i[0], i[1], i[2]});
                   return (3 - 2 * std::sin(product)) * product / (1 + a * a) - x[2]({i[1], 0});
                 });
               }});
    }
  }
}

TEST(Fused, CutsALongExpressionAndAddsUpTheUsesOfOneTensor) {
  CheckOp({{{700}},
           [](const Tensors& x) {
             Lazy y(x[0]);
             for (int i = 0; i < 40; ++i) y = Apply(Function::kTanh, y) * 0.5 + Lazy(x[0]);
             return y.Evaluate();
           },
           [](const Twins& x) {
             return Tabulate({700}, [&](const int64_t* i) {
               double y = x[0][i[0]];
               for (int step = 0; step < 40; ++step) y = std::tanh(y) * 0.5 + x[0][i[0]];
               return y;
             });
           }});
}

TEST(Fused, HasEachNewFunctionOnEveryInstructionSet) {
  using Twin = double (*)(double);
  for (const auto& [function, twin] :
       std::vector<std::pair<Function, Twin>>{{Function::kSqrt, std::sqrt},
                                              {Function::kSin, std::sin},
                                              {Function::kCos, std::cos},
                                              {Function::kAtan, std::atan},
                                              {Function::kErf, std::erf},
                                              {Function::kLog1p, std::log1p},
                                              {Function::kExpm1, std::expm1}}) {
    const double shift = function == Function::kSqrt ? 0 : 0.9;
    CheckOp({.inputs = {{150}},
             .op = [&](const Tensors& x) { return Apply(function, Lazy(x[0]) - shift).Evaluate(); },
             .twin =
                 [&](const Twins& x) {
                   return Tabulate({150},
                                   [&](const int64_t* i) { return twin(x[0][i[0]] - shift); });
                 },
             .positive = true});
  }
}

TEST(Restride, PermutesExpandsAndStepsBackwards) {
  CheckOp({{{4, 1, 7}},
           [](const Tensors& x) {
             return Permute(Stride(Expand(x[0], {4, 2, 7}), 2, 6, -2, 3), {2, 0, 1});
           },
           [](const Twins& x) {
             return Tabulate({3, 4, 2},
                             [&](const int64_t* i) { return x[0]({i[1], 0, 6 - 2 * i[0]}); });
           }});
}

TEST(CumulativeSum, RunsAlongAMiddleAxis) {
  CheckOp({{{2, 9, 3}},
           [](const Tensors& x) { return CumulativeSum(x[0], 1); },
           [](const Twins& x) {
             return Tabulate({2, 9, 3}, [&](const int64_t* i) {
               double sum = 0;
               for (int64_t t = 0; t <= i[1]; ++t) sum += x[0]({i[0], t, i[2]});
               return sum;
             });
           }});
}

TEST(WeightedSum, MayHaveOneTermTwice) {
  CheckOp({{{5, 21}, {5, 21}, {5, 3}},
           [](const Tensors& x) { return WeightedSum({x[0], x[1], x[0]}, x[2]); },
           [](const Twins& x) {
             return Tabulate({5, 21}, [&](const int64_t* i) {
               return x[0]({i[0], i[1]}) * (x[2]({i[0], 0}) + x[2]({i[0], 2})) +
                      x[1]({i[0], i[1]}) * x[2]({i[0], 1});
             });
           }});
}

// More keys than one chunk, after a prefix, in the fused kernel and from plain ops.
TEST(ScoreTerms, SinksAndLevelsJoinTheSoftmax) {
  constexpr int64_t kKeys = 101;
  constexpr int64_t kQueries = 35;
  constexpr int64_t kOffset = kKeys - kQueries;
  const auto twin = [](const Twins& x) {
    return Tabulate({1, kQueries, 2, 1}, [&](const int64_t* i) {
      double total = std::exp(x[3][i[2]]);
      double sum = 0;
      for (int64_t j = 0; j <= i[1] + kOffset; ++j) {
        const double rise = x[4]({i[2], i[1] + kOffset}) - x[4]({i[2], j});
        const double weight = std::exp(x[0]({i[1], i[2], 0}) * x[1]({j, i[2], 0}) + rise);
        total += weight;
        sum += weight * x[2]({j, i[2], 0});
      }
      return sum / total;
    });
  };
  for (const bool fused : {true, false}) {
    CheckOp(
        {{{1, kQueries, 2, 1}, {1, kKeys, 2, 1}, {1, kKeys, 2, 1}, {2}, {1, 2, kKeys}},
         [&](const Tensors& x) {
           const AttentionMask mask = {
               MakeIndices({1}, {kKeys}), {.causal = true, .offset = kOffset}, {}, {x[3], x[4]}};
           if (fused) return Attend(x[0], x[1], x[2], mask, {});
           const auto swapped = [](const Tensor& t) { return Permute(t, {0, 2, 1, 3}); };
           const Tensor scores = BatchMatMul(swapped(x[0]), swapped(x[1]), {.b = true});
           return swapped(BatchMatMul(AttentionWeights(scores, mask), swapped(x[2])));
         },
         twin});
  }
}

}  // namespace
}  // namespace ablate
