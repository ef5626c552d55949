// The ops that work along rows: norms and softmaxes.

#include <gtest/gtest.h>

#include <cmath>

#include "harness/ops/arithmetic.h"
#include "harness/ops/norm.h"
#include "harness/ops/softmax.h"
#include "harness/tensor/arena.h"
#include "harness/tensor/pass.h"
#include "tests/harness/ops/op_checker.h"

namespace ablate {
namespace {

constexpr double kEpsilon = 1e-2;

std::vector<double> Normalized(const Twins& x, bool center) {
  const int64_t width = x[0].shape[1];
  return Tabulate(x[0].shape, [&](const int64_t* i) {
    const double* row = &x[0].values[i[0] * width];
    double mean = 0;
    double variance = 0;
    for (int64_t c = 0; center && c < width; ++c) mean += row[c] / width;
    for (int64_t c = 0; c < width; ++c) variance += (row[c] - mean) * (row[c] - mean) / width;
    return (row[i[1]] - mean) / std::sqrt(variance + kEpsilon) * (x.size() > 1 ? x[1][i[1]] : 1) +
           (x.size() > 2 ? x[2][i[1]] : 0);
  });
}

TEST(Norm, WithAndWithoutItsParameters) {
  for (const int64_t width : {3, 16, 37}) {
    const Shape shape = {19, width};
    const auto layer = [](const Twins& x) { return Normalized(x, true); };
    const auto rms = [](const Twins& x) { return Normalized(x, false); };
    CheckOp({{shape, {width}, {width}},
             [](const Tensors& x) { return LayerNormalize(x[0], x[1], x[2], kEpsilon); },
             layer});
    CheckOp(
        {{shape}, [](const Tensors& x) { return LayerNormalize(x[0], {}, {}, kEpsilon); }, layer});
    CheckOp({{shape, {width}},
             [](const Tensors& x) { return RmsNormalize(x[0], x[1], kEpsilon); },
             rms});
  }
}

double LogTotal(const Doubles& x, int64_t row) {
  double sum = 0;
  for (int64_t c = 0; c < x.shape[1]; ++c) sum += std::exp(x({row, c}));
  return std::log(sum);
}

TEST(Softmax, AndItsLogarithms) {
  for (const auto [width, deviation] : {std::pair{1, 1.0}, {37, 1.0}, {37, 50.0}}) {
    const Shape shape = {5, width};
    const auto check = [&](Tensor (*op)(const Tensor&), const Shape& result, auto formula) {
      CheckOp({{shape},
               [&](const Tensors& x) { return op(x[0]); },
               [&](const Twins& x) {
                 return Tabulate(result, [&](const int64_t* i) {
                   return formula(x[0]({i[0], i[1]}), LogTotal(x[0], i[0]));
                 });
               },
               deviation});
    };
    check(LogSumExp, {5, 1}, [](double, double total) { return total; });
    check(Softmax, shape, [](double x, double total) { return std::exp(x - total); });
    if (width > 1) check(LogSoftmax, shape, [](double x, double total) { return x - total; });
  }
}

TEST(Softmax, AFullyMaskedRowGivesZeros) {
  Arena arena;
  const Pass pass(arena, {});
  const Tensor y = Softmax(Full({1, 19}, -INFINITY));
  for (const float value : y.values()) EXPECT_EQ(value, 0);
}

}  // namespace
}  // namespace ablate
