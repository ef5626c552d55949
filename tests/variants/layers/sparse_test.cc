// Experts and product keys.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "tests/variants/component_fixture.h"

namespace ablate {
namespace {

using naive::Matrix;

const std::string kAt = "decoder.1.f.";

// The places of the k greatest entries, best first.
std::vector<int64_t> Best(const Matrix& x, int64_t k) {
  std::vector<int64_t> order(x.values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int64_t i) { return x.values[i]; });
  order.resize(k);
  return order;
}

// The common offset makes the router favour some experts, so that they fill up.
Matrix Tokens(int64_t length, uint64_t seed) {
  return Matrix::Gaussian(length, 12, seed) + Matrix::Gaussian(1, 12, 99) * 2.0;
}

// One sequence through 4 experts in evaluation.
struct NaiveExperts {
  Matrix Expert(int64_t e, const Matrix& x) const {
    const auto weights = [&](const std::string& name) {
      const Matrix all = f.Weights(kAt + "experts." + name);
      return all.Rows(e * all.rows / 4, all.rows / 4);
    };
    const Matrix up = Dot(x, weights("up"));
    return Dot(gated ? Relu(Dot(x, weights("gate"))) * up : Relu(up), weights("down"));
  }

  Matrix operator()(const Matrix& x) {
    std::vector<int64_t> loads(4);
    Matrix all;
    for (int64_t t = 0; t < x.rows; ++t) {
      const Matrix p = Softmax(f.Affine(kAt + "router", x.Rows(t)));
      const std::vector<int64_t> best = Best(p, chosen);
      const double total = chosen == 1 ? 1 : p(0, best[0]) + p(0, best[1]);
      Matrix y(1, 12);
      for (const int64_t e : best) {
        const bool fits = loads[e] < 4 + std::floor(factor * (t + 1) / 4);
        ++(fits ? loads[e] : dropped);
        if (fits) y = y + Expert(e, x.Rows(t)) * (p(0, e) / total);
      }
      all = Below(all, y);
    }
    return all;
  }

  const ComponentFixture& f;
  int64_t chosen;
  double factor;
  bool gated = false;
  int64_t dropped = 0;
};

void ExpectExperts(std::string_view variant, int64_t chosen, double factor, int64_t hidden,
                   bool gated = false) {
  SCOPED_TRACE(variant);
  ComponentFixture f(variant);
  const auto experts = f.Make<FeedForward>("f", Side::kDecoder, 1);
  EXPECT_EQ(f.Weights(kAt + "experts.up").columns, hidden);
  NaiveExperts naive = {f, chosen, factor, gated};
  const std::vector<Matrix> sequences = {Tokens(19, 1), Tokens(45, 2)};
  const States input = f.Padded(sequences);
  Context context = {.lengths = input.lengths};
  const std::vector<Matrix> outputs = f.Unpadded({experts(input.values, context), input.lengths});
  EXPECT_TRUE(Near(outputs[0], naive(sequences[0])));
  EXPECT_TRUE(Near(outputs[1], naive(sequences[1])));
  EXPECT_GT(naive.dropped, 0);
  EXPECT_TRUE(Near(f.RunStepwise(experts, sequences[1], 3), outputs[1]));
}

TEST(Experts, MatchTheFormulaWhenSomeOverflow) {
  ExpectExperts("switch", 1, 1.25, 18);
  ExpectExperts("moe", 2, 2, 9);
  ExpectExperts("switch+reglu", 1, 1.25, 12, /*gated=*/true);
}

TEST(Experts, BalanceLossIsForEachSequenceWithoutItsPadding) {
  ComponentFixture f("moe");
  const auto experts = f.Make<FeedForward>("f", Side::kDecoder, 1);
  const std::vector<Matrix> sequences = {Tokens(7, 1), Tokens(20, 2)};
  const States input = f.Padded(sequences);
  Context context = {.training = true, .lengths = input.lengths};
  experts(input.values, context);

  Matrix expected;
  for (const Matrix& x : sequences) {
    const Matrix p = Softmax(f.Affine(kAt + "router", x));
    Matrix firsts(1, 4);
    for (int64_t t = 0; t < x.rows; ++t) firsts(0, Best(p.Rows(t), 1)[0]) += 1.0 / x.rows;
    expected = Below(expected, Dot(firsts, RowSums(p.Transposed())) * (0.01 * 4 / x.rows));
  }
  ASSERT_EQ(context.auxiliary_losses.size(), 1);
  EXPECT_TRUE(Near(f.ToMatrix(context.auxiliary_losses[0]), expected));
}

TEST(Experts, TrainingKeepsASecondChoiceInProportionToItsGate) {
  ComponentFixture f("vanilla",
                     "{feed_forward: {kind: experts, chosen: 2, capacity: 9999, sure_gate: 0.5}}");
  const auto experts = f.Make<FeedForward>("f", Side::kDecoder, 1);
  const Matrix token = Matrix::Gaussian(1, 12) * 2.0;
  const Matrix p = Softmax(f.Affine(kAt + "router", token));
  const std::vector<int64_t> best = Best(p, 2);
  const double gate = p(0, best[1]) / (p(0, best[0]) + p(0, best[1]));
  const NaiveExperts naive = {f};
  const Matrix first_alone = naive.Expert(best[0], token) * (1 - gate);
  const Matrix both = first_alone + naive.Expert(best[1], token) * gate;

  constexpr int kTokens = 2000;
  const Matrix y = f.Run(experts, Matrix(kTokens, 12) + token, {.training = true});
  double kept = 0;
  for (int t = 0; t < kTokens; ++t) {
    const bool has_both = Near(y.Rows(t), both);
    ASSERT_TRUE(has_both || Near(y.Rows(t), first_alone));
    kept += has_both;
  }
  const double chance = gate / 0.5;
  EXPECT_NEAR(kept / kTokens, chance, 4 * std::sqrt(chance * (1 - chance) / kTokens));
}

TEST(Experts, FlopsGrowWithNeitherTheirNumberNorTheLongestLength) {
  const auto flops = [](std::string_view model, int64_t max_length) {
    ComponentFixture f("vanilla", model, {.vocabulary = 8, .max_length = max_length});
    f.Run(f.Make<FeedForward>("f"), Tokens(10, 1));
    return Pass::Current().flops();
  };
  const double dense = flops("{}", 10);
  const double gate = 2 * 10 * 12;  // for each of the router's columns, and for the weighted sum
  EXPECT_EQ(flops("{feed_forward: experts}", 10), dense + 5 * gate);
  EXPECT_EQ(flops("{feed_forward: {kind: experts, experts: 16}}", 4096), dense + 17 * gate);
}

TEST(ProductKeys, MatchSearchingEverySlot) {
  ComponentFixture f("vanilla",
                     "{feed_forward: {kind: product_keys, heads: 3, keys: 11, chosen: 6}}");
  const auto memory = f.Make<FeedForward>("f", Side::kDecoder, 1);
  const Matrix x = Matrix::Gaussian(9, 12);
  const Matrix values = f.Weights(kAt + "values") * std::sqrt(12);
  Matrix expected;
  for (int64_t t = 0; t < x.rows; ++t) {
    const Matrix query = f.Affine(kAt + "query", x.Rows(t));
    const auto scores_of = [&](int64_t half) {
      return Dot(f.Weights(kAt + "keys").Rows(11 * half, 11),
                 LayerNorm(query.Columns(4 * half, 4)).Transposed());
    };
    Matrix y(1, 12);
    for (int64_t head = 0; head < 3; ++head) {
      const Matrix scores = scores_of(2 * head) + scores_of(2 * head + 1).Transposed();
      const std::vector<int64_t> slots = Best(scores, 6);
      const Matrix weights =
          Softmax(Matrix::Of(1, 6, [&](int64_t, int64_t i) { return scores.values[slots[i]]; }));
      for (int64_t i = 0; i < 6; ++i) y = y + values.Rows(slots[i]) * weights(0, i);
    }
    expected = Below(expected, y);
  }
  EXPECT_TRUE(Near(f.Run(memory, x), expected));
}

TEST(Sparse, OptionsThatCannotWorkAreRefused) {
  for (const char* model : {"{feed_forward: {kind: experts, chosen: 5}}",
                            "{feed_forward: {kind: experts, capacity: 0, capacity_factor: 0}}",
                            "{feed_forward: {kind: product_keys, keys: 4, chosen: 5}}"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(BuildStatus("vanilla", model))) << model;
  }
}

}  // namespace
}  // namespace ablate
