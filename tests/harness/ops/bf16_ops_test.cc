// Native bf16 lays its operands out in pairs, which odd sizes, windows and chunks could upset.

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <vector>

#include "base/random.h"
#include "harness/kernels/product_mode.h"
#include "harness/ops/arithmetic.h"
#include "harness/ops/attention.h"
#include "harness/ops/matmul.h"
#include "harness/tensor/arena.h"
#include "harness/tensor/pass.h"
#include "tests/harness/ops/op_checker.h"

namespace ablate {
namespace {

using TestedOp = std::function<Tensor(const Tensors&)>;

// The op's result, then each input's gradient.
std::vector<std::vector<float>> ResultsIn(Precision precision, const std::vector<Shape>& shapes,
                                          const TestedOp& op) {
  Arena arena;
  const kernels::ScopedProductMode mode({precision});
  Pass pass(arena, {.differentiate = true});
  Random random(5);
  const auto normals = [&](const Shape& shape) {
    return Tensor::Filled(shape, [&](std::span<float> values) {
      for (float& value : values) value = static_cast<float>(random.Normal());
    });
  };
  Tensors inputs;
  for (const Shape& shape : shapes) inputs.push_back(Tensor::Leaf(normals(shape)));
  const Tensor y = op(inputs);
  pass.Backward(Sum(y * normals(y.shape())));
  std::vector<std::vector<float>> results = {{y.values().begin(), y.values().end()}};
  for (const Tensor& x : inputs) {
    results.emplace_back(x.gradient().data(), x.gradient().data() + x.size());
  }
  return results;
}

// Rounding an operand moves it by at most 2⁻⁸ of itself.
void ExpectOnlyRoundingErrors(const std::vector<Shape>& shapes, const TestedOp& op) {
  const auto exact = ResultsIn(Precision::kFp32, shapes, op);
  const auto rounded = ResultsIn(Precision::kBf16, shapes, op);
  EXPECT_NE(rounded[0], exact[0]);
  for (size_t i = 0; i < exact.size(); ++i) {
    double error = 0;
    double size = 0;
    for (size_t j = 0; j < exact[i].size(); ++j) {
      error += std::pow(rounded[i][j] - exact[i][j], 2);
      size += std::pow(exact[i][j], 2);
    }
    EXPECT_LT(std::sqrt(error / size), 0x1p-7) << "result " << i << " of " << shapes[0];
  }
}

TEST(Bf16Ops, Products) {
  ExpectOnlyRoundingErrors({{3, 7, 33}, {33, 19}, {19}},
                           [](const Tensors& x) { return MatMul(x[0], x[1], x[2]); });
  ExpectOnlyRoundingErrors({{70, 64}, {65, 64}},
                           [](const Tensors& x) { return MatMulTransposed(x[0], x[1]); });
  ExpectOnlyRoundingErrors({{9, 9}}, [](const Tensors& x) { return MatMul(x[0], x[0]); });
  ExpectOnlyRoundingErrors({{2, 3, 17, 5}, {3, 35, 17}}, [](const Tensors& x) {
    return BatchMatMul(x[0], x[1], {.a = true, .b = true});
  });
}

TEST(Bf16Ops, Attention) {
  struct Case {
    int32_t queries, keys, width, value_width;
    Visibility visibility;
    double soft_cap = 0, dropout = 0;
  };
  for (const Case& c : std::vector<Case>{{37, 37, 5, 7},
                                         {64, 64, 32, 32, {.causal = true}},
                                         {203, 203, 17, 35, {.causal = true}},
                                         {141, 141, 16, 48, {.causal = true, .window = 8}},
                                         {141, 141, 64, 16, {.window = 50}, 1.5, 0.3},
                                         {3, 101, 33, 8, {true, 20, 98}}}) {
    ExpectOnlyRoundingErrors({{2, c.queries, 4, c.width},
                              {2, c.keys, 2, c.width},
                              {2, c.keys, 2, c.value_width},
                              {4, c.queries + c.keys - 1}},
                             [&](const Tensors& x) {
                               return Attend(
                                   x[0], x[1], x[2],
                                   {MakeIndices({2}, {c.keys, c.keys - 6}), c.visibility, x[3]},
                                   {1 / std::sqrt(c.width), c.soft_cap, c.dropout, {Random(9), 3}});
                             });
  }
}

}  // namespace
}  // namespace ablate
