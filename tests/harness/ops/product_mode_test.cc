#include "harness/kernels/product_mode.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "base/random.h"
#include "harness/kernels/attention.h"
#include "harness/kernels/bf16.h"
#include "harness/kernels/matmul.h"
#include "harness/kernels/packed_matmul.h"
#include "harness/kernels/panel_matmul.h"
#include "tests/harness/ops/op_checker.h"

namespace ablate::kernels {
namespace {

using Floats = std::vector<float>;

// Eight significant bits, ties to even.
double NearestBf16(double x) {
  int exponent = 0;
  const double fraction = std::frexp(x, &exponent);
  return std::ldexp(std::nearbyint(fraction * 256), exponent - 8);
}

Floats Normals(int64_t count, int seed) {
  Random random(seed);
  Floats values(count);
  for (float& value : values) value = static_cast<float>(random.Normal());
  return values;
}

template <typename T>
double RelativeError(const Floats& got, const std::vector<T>& wanted) {
  double error = 0;
  double size = 0;
  for (size_t i = 0; i < got.size(); ++i) {
    error += std::pow(got[i] - wanted[i], 2);
    size += std::pow(wanted[i], 2);
  }
  return std::sqrt(error / size);
}

TEST(Bf16, RoundsToTheNearestAndTiesToEven) {
  Floats values = Normals(37, 0);
  values.insert(values.end(), {1 + 1.0F / 256, 1 + 3.0F / 256, -1.999F, 0, INFINITY, NAN});
  Floats rounded(values.size());
  RoundToBf16(values.data(), std::ssize(values), rounded.data());
  for (size_t i = 0; i + 1 < values.size(); ++i) EXPECT_EQ(rounded[i], NearestBf16(values[i])) << i;
  EXPECT_TRUE(std::isnan(rounded.back()));
}

struct ProductSizes {
  int64_t m, n = 77, k = 131;
};

// c [m, n] = 1 + a [m, k] · b, with room between the rows of a and of b.
Floats CheckProduct(ProductMode mode, ProductSizes sizes, bool a_transposed, bool b_transposed) {
  const auto [m, n, k] = sizes;
  constexpr int64_t kStride = 271;
  static const Floats kA = Normals(kStride * kStride, 1);
  static const Floats kB = Normals(kStride * kStride, 2);
  const auto operand = [&](const Floats& x, bool transposed, int64_t rows, int64_t columns) {
    return Tabulate({rows, columns}, [&](const int64_t* i) {
      const double value = transposed ? x[i[1] * kStride + i[0]] : x[i[0] * kStride + i[1]];
      return mode.rounds() ? NearestBf16(value) : value;
    });
  };
  const std::vector<double> a = operand(kA, a_transposed, m, k);
  const std::vector<double> b = operand(kB, !b_transposed, n, k);
  const std::vector<double> wanted = Tabulate({m, n}, [&](const int64_t* i) {
    return std::inner_product(&a[i[0] * k], &a[i[0] * k] + k, &b[i[1] * k], 1.0);
  });
  const ScopedProductMode scope(mode);
  Floats c;
  for (const auto multiply : {PanelMatMul, MatMulOnce, MatMul}) {
    c.assign(m * n, 1);
    multiply({m,
              n,
              k,
              {kA.data(), kStride, a_transposed},
              {kB.data(), kStride, b_transposed},
              {c.data(), true}});
    EXPECT_LT(RelativeError(c, wanted), 1e-6)
        << m << " x " << k << " x " << n << " " << a_transposed << " " << b_transposed;
  }
  return c;
}

TEST(Bf16, ProductsRoundTheirOperandsAndSumInFp32) {
  for (const Precision precision : {Precision::kFp32, Precision::kBf16}) {
    for (const ProductSizes sizes :
         {ProductSizes{3}, {40}, {245, 20, 259}, {13, 48, 32}, {1, 1, 9}, {7, 5, 1}}) {
      for (const int layout : {0, 1, 2, 3}) {
        CheckProduct({precision}, sizes, layout / 2 == 1, layout % 2 == 1);
      }
    }
  }
  EXPECT_FALSE(ProductMode::Current().rounds());
}

// Every way in which rows, columns and depth can end short of a tile, a band or a block.
TEST(PackedMatMul, WritesExactlyItsProductAndBias) {
  constexpr int64_t kStride = 601;
  constexpr float kUntouched = 7;
  const Floats a = Normals(kStride * kStride, 1);
  const Floats b = Normals(kStride * kStride, 2);
  const Floats bias = Normals(kStride, 3);
  std::vector<ProductSizes> all = {{50, 600, 130}, {9, 290, 515}, {26, 1, 3}, {5, 8, 1}};
  for (int64_t m = 1; m <= 34; ++m) all.push_back({m, m + 14, m % 7 + 1});
  for (const auto [m, n, k] : all) {
    for (const int layout : {0, 1, 2, 3}) {
      const Matrix left = {a.data(), kStride, layout / 2 == 1};
      const Matrix right = {b.data(), kStride, layout % 2 == 1};
      const int64_t a_row = left.transposed ? 1 : kStride;
      const int64_t b_row = right.transposed ? 1 : kStride;
      Floats c((m + 1) * (n + 1), kUntouched);
      PackedMatMul({m, n, k, left, right, {c.data()}, n + 1, bias.data()});
      const std::vector<double> wanted = Tabulate({m + 1, n + 1}, [&](const int64_t* i) {
        if (i[0] == m || i[1] == n) return double{kUntouched};
        const float* x = &a[i[0] * a_row];
        const float* y = &b[i[1] * (kStride / b_row)];
        double sum = bias[i[1]];
        for (int64_t l = 0; l < k; ++l) sum += double{x[l * (kStride / a_row)]} * y[l * b_row];
        return sum;
      });
      EXPECT_LT(RelativeError(c, wanted), 1e-6) << m << " x " << k << " x " << n << " " << layout;
    }
  }
}

TEST(StreamedMatMul, RoundsUnderBf16) {
  for (const bool transposed : {false, true})
    CheckProduct({Precision::kBf16, 2}, {3}, false, transposed);
}

TEST(StreamedMatMul, GivesTheSameBitsAtAnyThreadCountAndBesideAnyRows) {
  for (const bool transposed : {false, true}) {
    const Floats three = CheckProduct({.streaming_threads = 1}, {3}, false, transposed);
    EXPECT_EQ(CheckProduct({.streaming_threads = 3}, {3}, false, transposed), three);
    const Floats one = CheckProduct({.streaming_threads = 2}, {1}, false, transposed);
    EXPECT_TRUE(std::equal(one.begin(), one.end(), three.begin()));
  }
}

// One causal head.
struct Head {
  static constexpr int64_t kLength = 45;
  static constexpr int64_t kWidth = 16;
  static constexpr int64_t kSize = kLength * kWidth;

  explicit Head(Precision precision) {
    const ScopedProductMode scope({precision});
    const int32_t length = kLength;
    Floats log_totals(kLength);
    const AttentionProblem problem = {1,
                                      kLength,
                                      kLength,
                                      1,
                                      1,
                                      kWidth,
                                      kWidth,
                                      {.causal = true},
                                      0.25,
                                      0,
                                      0,
                                      &length,
                                      nullptr,
                                      q.data(),
                                      k.data(),
                                      v.data(),
                                      nullptr,
                                      y.data(),
                                      log_totals.data()};
    Attention(problem);
    AttentionBackward(problem, dy.data(), {{dq.data()}, dk.data(), dv.data()});
  }

  Floats q = Normals(kSize, 1), k = Normals(kSize, 2), v = Normals(kSize, 3),
         dy = Normals(kSize, 4);
  Floats y = Floats(kSize), dq = y, dk = y, dv = y;
};

TEST(Bf16, AttentionRoundsTheOperandsOfEachProduct) {
  constexpr int64_t kWidth = Head::kWidth;
  const Head head(Precision::kBf16);
  std::vector<double> y(Head::kSize);
  std::vector<double> dq = y;
  std::vector<double> dk = y;
  std::vector<double> dv = y;
  const auto dot = [](const Floats& a, int64_t i, const Floats& b, int64_t j) {
    double sum = 0;
    for (int64_t c = 0; c < kWidth; ++c)
      sum += NearestBf16(a[i * kWidth + c]) * NearestBf16(b[j * kWidth + c]);
    return sum;
  };
  for (int64_t i = 0; i < Head::kLength; ++i) {
    std::vector<double> weights(i + 1);
    for (int64_t j = 0; j <= i; ++j) weights[j] = dot(head.q, i, head.k, j) / 4;
    const double top = std::ranges::max(weights);
    double total = 0;
    for (double& weight : weights) total += weight = std::exp(weight - top);
    double dy_dot_y = 0;
    for (int64_t c = 0, at = i * kWidth; c < kWidth; ++c, ++at) {
      for (int64_t j = 0; j <= i; ++j) {
        y[at] += NearestBf16(weights[j]) * NearestBf16(head.v[j * kWidth + c]) / total;
      }
      dy_dot_y += NearestBf16(head.dy[at]) * y[at];
    }
    for (int64_t j = 0; j <= i; ++j) {
      const double ds = NearestBf16(weights[j] / total * (dot(head.dy, i, head.v, j) - dy_dot_y));
      for (int64_t c = 0; c < kWidth; ++c) {
        dv[j * kWidth + c] +=
            NearestBf16(weights[j] / total) * NearestBf16(head.dy[i * kWidth + c]);
        dk[j * kWidth + c] += ds * NearestBf16(head.q[i * kWidth + c]) / 4;
        dq[i * kWidth + c] += ds * NearestBf16(head.k[j * kWidth + c]) / 4;
      }
    }
  }
  // A weight that fp32 puts on the other side of a tie gives 2e-4, and an unrounded operand 1e-3.
  const Head plain(Precision::kFp32);
  for (const auto& [result, wanted] :
       {std::pair(&Head::y, &y), {&Head::dq, &dq}, {&Head::dk, &dk}, {&Head::dv, &dv}}) {
    EXPECT_LT(RelativeError(head.*result, *wanted), 5e-4);
    EXPECT_GT(RelativeError(plain.*result, *wanted), 1e-3);
  }
}

}  // namespace
}  // namespace ablate::kernels
