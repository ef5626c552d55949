#include "harness/ops/arithmetic.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <numeric>

#include "harness/ops/noise.h"
#include "harness/tensor/arena.h"
#include "harness/tensor/frozen_choices.h"
#include "harness/tensor/pass.h"
#include "tests/harness/ops/op_checker.h"

namespace ablate {
namespace {

const Shape kWhole = {2, 3, 5, 19};

template <typename Binary>
void CheckBroadcasting(Binary binary, bool positive = false) {
  const std::vector<std::vector<Shape>> pairs = {
      {kWhole, kWhole},           {kWhole, {19}},
      {{2, 3, 5, 1}, kWhole},     {kWhole, {}},
      {{2, 1, 5, 1}, {3, 1, 19}}, {{1, 3, 1, 19}, {2, 1, 5, 19}}};
  for (const std::vector<Shape>& shapes : pairs) {
    CheckOp({.inputs = shapes,
             .op = [&](const Tensors& x) { return binary(x[0], x[1]); },
             .twin =
                 [&](const Twins& x) {
                   return Tabulate(kWhole, [&](const int64_t* i) {
                     return binary(x[0]({i[0], i[1], i[2], i[3]}), x[1]({i[0], i[1], i[2], i[3]}));
                   });
                 },
             .positive = positive});
  }
}

TEST(Arithmetic, Add) { CheckBroadcasting(std::plus()); }
TEST(Arithmetic, Subtract) { CheckBroadcasting(std::minus()); }
TEST(Arithmetic, Multiply) { CheckBroadcasting(std::multiplies()); }
TEST(Arithmetic, Divide) { CheckBroadcasting(std::divides(), true); }

TEST(Arithmetic, NumbersAndOneTensorOnBothSides) {
  CheckBroadcasting([](const auto& a, const auto& b) { return (2 - a * a * 0.3 + 1.5) * (b + b); });
}

TEST(Arithmetic, SumsOverEachAxis) {
  for (int axis = 0; axis < 3; ++axis) {
    const Shape shape = {3, 5, 19};
    CheckOp({{shape},
             [&](const Tensors& x) { return Sum(x[0], axis); },
             [&](const Twins& x) {
               return Tabulate(shape.With(axis, 1), [&](const int64_t* i) {
                 double sum = 0;
                 for (int64_t k = 0; k < shape[axis]; ++k) {
                   sum += x[0]({axis == 0 ? k : i[0], axis == 1 ? k : i[1], axis == 2 ? k : i[2]});
                 }
                 return sum;
               });
             }});
  }
}

TEST(Arithmetic, SumsEverything) {
  CheckOp({.inputs = {{7, 11}},
           .op = [](const Tensors& x) { return Sum(x[0]); },
           .twin =
               [](const Twins& x) {
                 return std::vector{std::accumulate(x[0].values.begin(), x[0].values.end(), 0.0)};
               },
           .positive = true});
}

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }

void CheckFunction(Function function, double (*formula)(double), bool positive = false) {
  SCOPED_TRACE(static_cast<int>(function));
  for (const double deviation : {0.2, 2.0, 20.0}) {
    CheckOp({{{5, 41}},
             [&](const Tensors& x) { return Apply(function, x[0]); },
             [&](const Twins& x) {
               return Tabulate({205}, [&](const int64_t* i) { return formula(x[0][*i]); });
             },
             deviation,
             positive});
  }
}

TEST(Pointwise, EveryFunction) {
  using enum Function;
  CheckFunction(kRelu, [](double x) { return std::max(x, 0.0); });
  CheckFunction(kSquaredRelu, [](double x) { return x > 0 ? x * x : 0; });
  CheckFunction(kGeluTanh, [](double x) {
    return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
  });
  CheckFunction(kGeluErf, [](double x) { return x / 2 * (1 + std::erf(x / std::sqrt(2))); });
  CheckFunction(kSwish, [](double x) { return x * Logistic(x); });
  CheckFunction(kElu, [](double x) { return x > 0 ? x : std::expm1(x); });
  CheckFunction(kSigmoid, Logistic);
  CheckFunction(kSoftplus, [](double x) { return std::log1p(std::exp(x)); });
  CheckFunction(kTanh, [](double x) { return std::tanh(x); });
  CheckFunction(kExp, [](double x) { return std::exp(x); });
  CheckFunction(kLog, [](double x) { return std::log(x); }, true);
  CheckFunction(kReciprocal, [](double x) { return 1 / x; }, true);
  CheckFunction(kInverseSqrt, [](double x) { return 1 / std::sqrt(x); }, true);
}

// Else a diverged run could pass for a finished one.
TEST(Pointwise, NanStaysNan) {
  Arena arena;
  const Pass pass(arena, {});
  for (int function = 0; function <= static_cast<int>(Function::kInverseSqrt); ++function) {
    EXPECT_TRUE(std::isnan(*Apply(static_cast<Function>(function), Full({1}, NAN)).data()))
        << function;
  }
}

TEST(FrozenChoices, ReplayKeepsTheSideOfAReluAndOfAThreshold) {
  Arena arena;
  FrozenChoices choices;
  const Pass pass(arena, {.choices = &choices});
  EXPECT_EQ(*Apply(Function::kRelu, Full({1}, 2)).data(), 2);
  EXPECT_EQ(*Above(Full({1}, 2), 1).data(), 1);
  EXPECT_EQ(*Above(Full({1}, 0), 1).data(), 0);
  choices.Replay();
  EXPECT_EQ(*Apply(Function::kRelu, Full({1}, -3)).data(), -3);
  EXPECT_EQ(*Above(Full({1}, 0), 1).data(), 1);
}

TEST(Noise, DropoutKeepsTheMeanAndDropsIndependently) {
  Arena arena;
  const Pass pass(arena, {});
  const Tensor y = Drop(Full({20, 50, 101}, 1), 0.25, {Random(1)});
  double dropped = 0;
  double with_next_column = 0;
  double with_next_row = 0;
  for (int64_t i = 0; i + 101 < y.size(); ++i) {
    if (y.data()[i] != 0) {
      ASSERT_FLOAT_EQ(y.data()[i], 1 / 0.75);
      continue;
    }
    ++dropped;
    with_next_column += y.data()[i + 1] == 0;
    with_next_row += y.data()[i + 101] == 0;
  }
  EXPECT_NEAR(dropped / y.size(), 0.25, 0.005);
  EXPECT_NEAR(with_next_column / dropped, 0.25, 0.01);
  EXPECT_NEAR(with_next_row / dropped, 0.25, 0.01);
}

TEST(Noise, DependsOnExampleAndPlaceAlone) {
  Arena arena;
  const Pass pass(arena, {});
  const Tensor whole = UniformNoise({3, 9, 21}, {Random(1), 0});
  const Tensor part = UniformNoise({1, 5, 11}, {Random(1), 2});
  for (int64_t t = 0; t < 5; ++t) {
    for (int64_t c = 0; c < 11; ++c) {
      EXPECT_EQ(part.data()[t * 11 + c], whole.data()[(2 * 9 + t) * 21 + c]);
    }
  }
  EXPECT_NE(*whole.data(), *UniformNoise({3, 9, 21}, {Random(2), 0}).data());
}

}  // namespace
}  // namespace ablate
