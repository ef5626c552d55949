#include "harness/kernels/product_mode.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/random.h"
#include "harness/kernels/attention.h"
#include "harness/kernels/bf16.h"
#include "harness/kernels/matmul.h"
#include "tests/harness/ops/op_checker.h"

namespace ablate::kernels {
namespace {

using Floats = std::vector<float>;

// Eight significant bits, ties to even.
double Bf16(double x) {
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
  for (size_t i = 0; i + 1 < values.size(); ++i) EXPECT_EQ(rounded[i], Bf16(values[i])) << i;
  EXPECT_TRUE(std::isnan(rounded.back()));
}

// c [m, 77] = 1 + a [m, 131] · b, with room between the rows of a and of b.
Floats CheckProduct(ProductMode mode, int64_t m, bool a_transposed, bool b_transposed) {
  constexpr int64_t kN = 77;
  constexpr int64_t kK = 131;
  constexpr int64_t kStride = 140;
  const Floats a = Normals(kStride * kStride, 1);
  const Floats b = Normals(kStride * kStride, 2);
  const auto at = [&](const Floats& x, bool transposed, int64_t row, int64_t column) {
    const double value = transposed ? x[column * kStride + row] : x[row * kStride + column];
    return mode.rounds() ? Bf16(value) : value;
  };
  const std::vector<double> wanted = Tabulate({m, kN}, [&](const int64_t* i) {
    double sum = 1;
    for (int64_t k = 0; k < kK; ++k) {
      sum += at(a, a_transposed, i[0], k) * at(b, b_transposed, k, i[1]);
    }
    return sum;
  });
  const ScopedProductMode scope(mode);
  Floats c;
  for (const auto multiply : {MatMulOnce, MatMul}) {
    c.assign(m * kN, 1);
    multiply({m,
              kN,
              kK,
              {a.data(), kStride, a_transposed},
              {b.data(), kStride, b_transposed},
              {c.data(), true}});
    EXPECT_LT(RelativeError(c, wanted), 1e-6) << m << " " << a_transposed << " " << b_transposed;
  }
  return c;
}

TEST(Bf16, ProductsRoundTheirOperandsAndSumInFp32) {
  for (const int64_t m : {3, 40}) {
    for (const int layout : {0, 1, 2, 3}) {
      CheckProduct({Precision::kBf16}, m, layout / 2 == 1, layout % 2 == 1);
    }
  }
  EXPECT_FALSE(ProductMode::Current().rounds());
}

TEST(StreamedMatMul, GivesTheSameBitsAtAnyThreadCountAndBesideAnyRows) {
  for (const bool transposed : {false, true}) {
    const Floats three = CheckProduct({.streaming_threads = 1}, 3, false, transposed);
    EXPECT_EQ(CheckProduct({.streaming_threads = 3}, 3, false, transposed), three);
    const Floats one = CheckProduct({.streaming_threads = 2}, 1, false, transposed);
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
    for (int64_t c = 0; c < kWidth; ++c) sum += Bf16(a[i * kWidth + c]) * Bf16(b[j * kWidth + c]);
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
        y[at] += Bf16(weights[j]) * Bf16(head.v[j * kWidth + c]) / total;
      }
      dy_dot_y += Bf16(head.dy[at]) * y[at];
    }
    for (int64_t j = 0; j <= i; ++j) {
      const double ds = Bf16(weights[j] / total * (dot(head.dy, i, head.v, j) - dy_dot_y));
      for (int64_t c = 0; c < kWidth; ++c) {
        dv[j * kWidth + c] += Bf16(weights[j] / total) * Bf16(head.dy[i * kWidth + c]);
        dk[j * kWidth + c] += ds * Bf16(head.q[i * kWidth + c]) / 4;
        dq[i * kWidth + c] += ds * Bf16(head.k[j * kWidth + c]) / 4;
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
