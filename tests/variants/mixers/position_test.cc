#include <algorithm>
#include <numbers>
#include <vector>

#include "tests/variants/mixers/formulas.h"

namespace ablate::naive {
namespace {

// What the scheme makes of a stack's input, whole and from the sixth position on.
void ExpectInput(std::string_view variant,
                 const std::function<Matrix(const ComponentFixture&)>& formula) {
  ComponentFixture fixture(variant);
  const Matrix expected = formula(fixture);
  for (const int64_t offset : {0, 5}) {
    const Tensor x = fixture.Padded({Input().Rows(offset, kLength - offset)}).values;
    EXPECT_TRUE(Near(fixture.ToMatrix(fixture.root().position().Forward(x, {.offset = offset})),
                     expected.Rows(offset, kLength - offset)))
        << variant << " from " << offset;
  }
}

Matrix Sinusoids() {
  Matrix table(kLength, kWidth);
  for (int64_t t = 0; t < kLength; ++t) {
    for (int64_t m = 0; m < kWidth / 2; ++m) {
      table(t, 2 * m) = std::sin(t / std::pow(10000, 2.0 * m / kWidth));
      table(t, 2 * m + 1) = std::cos(t / std::pow(10000, 2.0 * m / kWidth));
    }
  }
  return table;
}

TEST(Position, SinusoidsAndTheirControls) {
  ExpectInput("sinusoidal", [](const auto&) { return Input() + Sinusoids(); });
  ExpectInput("sinusoidal_multiplied", [](const auto&) { return Input() * Sinusoids(); });
  ExpectInput("sinusoidal_scalar", [](const auto&) {
    return Input() + Matrix::Of(kLength, 1, [](int64_t t, int64_t) {
             return -std::cos(std::numbers::pi * (t + 0.5) / kSmallTask.max_length);
           });
  });
}

TEST(Position, LearnedAddsItsScaledRows) {
  ExpectInput("learned_position", [](const auto& fixture) {
    return Input() + fixture.Weights("position.table").Rows(0, kLength) * std::sqrt(kWidth);
  });
}

TEST(Position, TheOthersLeaveTheInputAlone) {
  for (const char* variant : {"no_position", "vanilla", "shaw", "rope", "alibi"}) {
    ExpectInput(variant, [](const auto&) { return Input(); });
  }
}

// Attention with bias(head, key - query) on its scores.
Matrix Biased(const Projections& p, bool causal,
              const std::function<double(int64_t, int64_t)>& bias) {
  return EachHead(p.q.columns / 3, [&](int64_t h) {
    const Matrix biases =
        Matrix::Of(p.q.rows, p.q.rows, [&](int64_t i, int64_t j) { return bias(h, j - i); });
    return Dot(MaskedSoftmax(Scores(Head(p.q, h), Head(p.k, h)) + biases, causal), Head(p.v, h));
  });
}

// By the first distance in each of T5's buckets.
int64_t Bucket(int64_t ahead, bool causal) {
  static const std::vector<int64_t> kBothWays = {0, 1,  2,  3,  4,  5,  6,  7,
                                                 8, 12, 16, 23, 32, 46, 64, 91};
  static const std::vector<int64_t> kOneWay = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                               11, 12, 13, 14, 15, 16, 19, 21, 24, 27, 31,
                                               35, 40, 46, 52, 59, 67, 77, 87, 99, 113};
  const std::vector<int64_t>& starts = causal ? kOneWay : kBothWays;
  const int64_t bucket = std::ranges::upper_bound(starts, std::abs(ahead)) - starts.begin() - 1;
  return !causal && ahead > 0 ? bucket + 16 : bucket;
}

TEST(Position, RelativeBiasUsesT5sBuckets) {
  for (const bool shared : {true, false}) {
    const auto formula = [&](const auto& fixture, const Place& at, const Matrix& x) {
      const std::string owner = shared ? at.layer.substr(0, at.layer.find('.')) : at.mixer;
      const Matrix table = fixture.Weights(owner + ".relative_bias") * std::sqrt(kWidth);
      return Biased({fixture, at.mixer, x}, at.causal,
                    [&](int64_t h, int64_t ahead) { return table(h, Bucket(ahead, at.causal)); });
    };
    ExpectMixer(shared ? "vanilla" : "relative_bias_per_layer", "{}", formula,
                Input(shared ? 140 : kLength), {.vocabulary = 23, .max_length = 160});
  }
}

TEST(Position, AlibiInterleavesSlopesBeyondAPowerOfTwo) {
  const std::vector<double> slopes = {1 / 4.0, 1 / 16.0, 1 / 64.0, 1 / 256.0, 1 / 2.0, 1 / 8.0};
  ExpectMixer("alibi", "{heads: 6, head_width: 3}",
              [&](const auto& fixture, const Place& at, const Matrix& x) {
                return Biased({fixture, at.mixer, x}, at.causal, [&](int64_t h, int64_t ahead) {
                  return -slopes[h] * std::abs(ahead);
                });
              });
}

TEST(Position, RopeTurnsQueriesAndKeysButNotValues) {
  ExpectMixer("rope", "{head_width: 6}", [](const auto& fixture, const Place& at, const Matrix& x) {
    const Projections p(fixture, at.mixer, x);
    return EachHead(4, [&](int64_t h) {
      const Matrix scores = Scores(Rotated(Head(p.q, h, 6)), Rotated(Head(p.k, h, 6)));
      return Dot(MaskedSoftmax(scores, at.causal), Head(p.v, h, 6));
    });
  });
  ExpectRefusal("rope", "{head_width: 3}", kRejected, "even");
}

TEST(Position, ShawAddsClippedVectorsToKeysAndValues) {
  ExpectMixer("shaw", "{}", [](const auto& fixture, const Place& at, const Matrix& x) {
    const Projections p(fixture, at.mixer, x);
    // The vector that query i adds to each key or value that it sees.
    const auto relative = [&](const char* name, int64_t i, int64_t seen) {
      const Matrix table = fixture.Weights(at.mixer + name) * std::sqrt(kWidth);
      return Matrix::Of(seen, 3, [&](int64_t j, int64_t c) {
        return table(std::clamp<int64_t>(j - i, -16, 16) + 16, c);
      });
    };
    return EachHead(4, [&](int64_t h) {
      Matrix y;
      for (int64_t i = 0; i < x.rows; ++i) {
        const int64_t seen = at.causal ? i + 1 : x.rows;
        const Matrix k = Head(p.k, h).Rows(0, seen) + relative(".relative_keys", i, seen);
        const Matrix v = Head(p.v, h).Rows(0, seen) + relative(".relative_values", i, seen);
        y = Below(y, Dot(Softmax(Scores(Head(p.q, h).Rows(i), k)), v));
      }
      return y;
    });
  });
}

}  // namespace
}  // namespace ablate::naive
