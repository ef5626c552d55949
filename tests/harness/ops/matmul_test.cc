#include "harness/ops/matmul.h"

#include <gtest/gtest.h>

#include <array>

#include "harness/kernels/matmul.h"
#include "tests/harness/ops/op_checker.h"

namespace ablate {
namespace {

// Both sides of each choice between a primitive, sgemm and our packed product.
constexpr std::array<std::array<int64_t, 3>, 4> kSizes = {
    {{1, 1, 1}, {7, 19, 5}, {33, 181, 183}, {33, 11, 65}}};

std::vector<double> Product(const Twins& x, int64_t m, int64_t k, int64_t n, bool transposed) {
  std::vector<double> y(m * n);
  const double* a = x[0].values.data();
  const double* b = x[1].values.data();
  for (int64_t at = 0; at < m * n; ++at) {
    const int64_t i = at / n;
    const int64_t j = at % n;
    double sum = x.size() > 2 ? x[2][j] : 0;
    for (int64_t l = 0; l < k; ++l) sum += a[i * k + l] * b[transposed ? j * k + l : l * n + j];
    y[at] = sum;
  }
  return y;
}

TEST(MatMul, WithBias) {
  for (const auto [m, k, n] : kSizes) {
    CheckOp({{{1, m, k}, {k, n}, {n}},
             [](const Tensors& x) { return MatMul(x[0], x[1], x[2]); },
             [=](const Twins& x) { return Product(x, m, k, n, false); }});
  }
  const std::vector<std::string> names = kernels::MatMulImplementations();
  EXPECT_FALSE(names.empty());
  for (const std::string& name : names) EXPECT_EQ(name.find("ref"), std::string::npos) << name;
}

TEST(MatMul, Transposed) {
  for (const auto [m, k, n] : kSizes) {
    CheckOp({{{m, k}, {n, k}},
             [](const Tensors& x) { return MatMulTransposed(x[0], x[1]); },
             [=](const Twins& x) { return Product(x, m, k, n, true); }});
  }
}

TEST(BatchMatMul, EveryTranspositionAndBroadcast) {
  const std::vector<std::array<Shape, 2>> leading = {
      {Shape{2, 3}, Shape{2, 3}}, {Shape{2, 1}, Shape{3}}, {Shape{2, 3}, Shape{}}};
  for (const auto& [a, b] : leading) {
    for (const Transposes t :
         {Transposes{false, false}, {true, false}, {false, true}, {true, true}}) {
      CheckOp({{a.Appended(t.a ? 7 : 5).Appended(t.a ? 5 : 7),
                b.Appended(t.b ? 9 : 7).Appended(t.b ? 7 : 9)},
               [=](const Tensors& x) { return BatchMatMul(x[0], x[1], t); },
               [=](const Twins& x) {
                 return Tabulate({2, 3, 5, 9}, [&](const int64_t* i) {
                   double sum = 0;
                   for (int64_t k = 0; k < 7; ++k) {
                     sum += x[0]({i[0], i[1], t.a ? k : i[2], t.a ? i[2] : k}) *
                            x[1]({i[0], i[1], t.b ? i[3] : k, t.b ? k : i[3]});
                   }
                   return sum;
                 });
               }});
    }
  }
}

}  // namespace
}  // namespace ablate
