#include <cmath>
#include <functional>
#include <string>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "tests/variants/component_fixture.h"

namespace ablate {
namespace {

using naive::Matrix;

constexpr int64_t kLength = 37;
constexpr int64_t kHeads = 2;
constexpr int64_t kHeadWidth = 6;

Matrix Swish(const Matrix& x) { return x * Sigmoid(x); }
Matrix Exp(const Matrix& x) {
  return x.Map([](double value) { return std::exp(value); });
}
Matrix Unit(const Matrix& x) {
  return x / (RowSums(x * x) + 1e-6).Map([](double value) { return std::sqrt(value); });
}

// The `index`-th of `count` equal runs of columns.
Matrix Share(const Matrix& x, int64_t index, int64_t count = kHeads) {
  return x.Columns(index * x.columns / count, x.columns / count);
}

// One named variant's mixer, and the pieces of its formula.
class Layer {
 public:
  explicit Layer(std::string_view variant, Side side = Side::kDecoder)
      : fixture_(variant, "{heads: 2, head_width: 6}"),
        mixer_(fixture_.Make<Mixer>("mixer", side)),
        causal_(side == Side::kDecoder),
        path_(causal_ ? "decoder.0.mixer." : "encoder.0.mixer.") {}

  Matrix Weights(std::string_view name) const {
    return fixture_.Weights(absl::StrCat(path_, name));
  }
  Matrix Affine(std::string_view name, const Matrix& input) const {
    return fixture_.Affine(absl::StrCat(path_, name), input);
  }

  Matrix Convolved(std::string_view name) const {
    const Matrix input = Affine(name, x);
    const Matrix kernel = Weights(absl::StrCat(name, ".kernel"));
    return Swish(Matrix::Of(kLength, input.columns, [&](int64_t t, int64_t c) {
      double sum = 0;
      for (int64_t tap = 0; tap < 4; ++tap) {
        const int64_t from = t + tap - (causal_ ? 3 : 2);
        if (from >= 0 && from < kLength) sum += kernel(tap, c) * input(from, c);
      }
      return sum;
    }));
  }

  // Given what each head reads, before the scale of 1 / √key_width.
  void Expect(const std::function<Matrix(int64_t head)>& read, int64_t key_width,
              const Matrix& gate) {
    Matrix heads;
    for (int64_t head = 0; head < kHeads; ++head) {
      heads =
          Beside(heads, RmsNorm(read(head) / std::sqrt(key_width), 1e-5) * Weights("norm.gain"));
    }
    const Matrix expected = Affine("out", heads * gate);
    EXPECT_TRUE(Near(fixture_.Run(mixer_, x), expected));
    if (causal_) {
      EXPECT_TRUE(Near(fixture_.RunStepwise(mixer_, x, 5), expected));
    }
  }

  const Matrix x = Matrix::Gaussian(kLength, 12);

 private:
  ComponentFixture fixture_;
  Part<Mixer> mixer_;
  bool causal_;
  std::string path_;
};

// In its parallel form, (Q Kᵀ ⊙ D) V.
TEST(Retention, IsDecayedLinearAttentionWithRotaryPositions) {
  Layer layer("retention");
  const auto rotated = [](const Matrix& x) {
    return Matrix::Of(kLength, kHeadWidth, [&](int64_t t, int64_t c) {
      const double angle = t * std::pow(1e4, -static_cast<double>(c - c % 2) / kHeadWidth);
      return x(t, c) * std::cos(angle) + x(t, c ^ 1) * std::sin(c % 2 == 0 ? -angle : angle);
    });
  };
  const auto read = [&](int64_t head) {
    const double gamma = head == 0 ? 31.0 / 32 : 63.0 / 64;
    const Matrix decays = Matrix::Of(
        kLength, kLength, [&](int64_t i, int64_t j) { return j > i ? 0 : std::pow(gamma, i - j); });
    const Matrix q = rotated(Share(layer.Affine("query", layer.x), head));
    const Matrix k = rotated(Share(layer.Affine("key", layer.x), head));
    return Dot(Dot(q, k.Transposed()) * decays, Share(layer.Affine("value", layer.x), head));
  };
  layer.Expect(read, kHeadWidth, Swish(layer.Affine("gate", layer.x)));
}

TEST(Gla, DecaysEachKeyChannel) {
  Layer layer("gla");
  const Matrix decays =
      Exp(Log(Sigmoid(layer.Affine("decay", layer.Affine("decay_down", layer.x)))) / 16);
  const auto read = [&](int64_t head) {
    Matrix state(kHeadWidth / 2, kHeadWidth);
    Matrix y;
    for (int64_t t = 0; t < kLength; ++t) {
      const auto of = [&](const char* name) {
        return Share(layer.Affine(name, layer.x.Rows(t)), head);
      };
      state = Share(decays.Rows(t), head).Transposed() * state +
              Dot(of("key").Transposed(), of("value"));
      y = Below(y, Dot(of("query"), state));
    }
    return y;
  };
  layer.Expect(read, kHeadWidth / 2, Swish(layer.Affine("gate", layer.x)));
}

struct DeltaRule {
  Matrix decays = Matrix(kLength, kHeads, 1);
  double max_beta = 1;
  int64_t steps = 1;
  bool reversed = false;
};

// In the papers' form, S = (I - β k kᵀ) diag(a) S + β k vᵀ.
Matrix ReadByDeltaRule(const Layer& layer, int64_t head, const DeltaRule& rule) {
  const Matrix q = Unit(Share(layer.Convolved("query"), head));
  const Matrix keys = layer.Convolved("key");
  const Matrix values = layer.Convolved("value");
  const Matrix betas = Sigmoid(layer.Affine("beta", layer.x)) * rule.max_beta;
  const Matrix identity =
      Matrix::Of(kHeadWidth, kHeadWidth, [](int64_t i, int64_t j) { return i == j ? 1 : 0; });
  Matrix state(kHeadWidth, kHeadWidth);
  Matrix y;
  for (int64_t i = 0; i < kLength; ++i) {
    const int64_t t = rule.reversed ? kLength - 1 - i : i;
    state = Share(rule.decays.Rows(t), head).Transposed() * state;
    for (int64_t step = 0; step < rule.steps; ++step) {
      const auto of = [&](const Matrix& all) {
        return Share(Share(all.Rows(t), step, rule.steps), head);
      };
      const Matrix k = Unit(of(keys));
      state = Dot(identity - of(betas) * Dot(k.Transposed(), k), state) +
              of(betas) * Dot(k.Transposed(), of(values));
    }
    const Matrix read = Dot(q.Rows(t), state);
    y = i == 0 || !rule.reversed ? Below(y, read) : Below(read, y);
  }
  return y;
}

void ExpectDeltaRule(Layer& layer, const DeltaRule& rule, const Matrix& gate = 1) {
  layer.Expect([&](int64_t head) { return ReadByDeltaRule(layer, head, rule); }, kHeadWidth, gate);
}

// exp(-A softplus(logits))
Matrix Decays(const Layer& layer, const Matrix& logits) {
  const Matrix rates = Exp(layer.Weights("log_rate"));
  return Matrix::Of(kLength, logits.columns, [&](int64_t t, int64_t c) {
    return std::pow(1 + std::exp(logits(t, c)), -rates(c * kHeads / logits.columns, 0));
  });
}

TEST(DeltaNet, FollowsTheDeltaRule) {
  Layer layer("deltanet");
  ExpectDeltaRule(layer, {});
}

TEST(NegativeEigen, DoublesBeta) {
  Layer layer("negative_eigen");
  ExpectDeltaRule(layer, {.max_beta = 2});
}

TEST(DeltaProduct, TakesTwoStepsThatCanReflect) {
  Layer layer("delta_product");
  ExpectDeltaRule(layer, {.max_beta = 2, .steps = 2});
}

TEST(GatedDeltaNet, DecaysEachHead) {
  Layer layer("gated_deltanet");
  ExpectDeltaRule(layer, {.decays = Decays(layer, layer.Affine("decay", layer.x))},
                  Swish(layer.Affine("gate", layer.x)));
}

TEST(Kda, DecaysEachKeyChannel) {
  Layer layer("kda");
  const Matrix logits = layer.Affine("decay", layer.Affine("decay_down", layer.x));
  ASSERT_EQ(logits.columns, kHeads * kHeadWidth);
  ExpectDeltaRule(layer, {.decays = Decays(layer, logits)},
                  Sigmoid(layer.Affine("gate", layer.Affine("gate_down", layer.x))));
}

TEST(AnEncoder, AddsAScanInEachDirection) {
  Layer layer("delta_product", Side::kEncoder);
  const auto read = [&](int64_t head) {
    return ReadByDeltaRule(layer, head, {.max_beta = 2, .steps = 2}) +
           ReadByDeltaRule(layer, head, {.max_beta = 2, .steps = 2, .reversed = true});
  };
  layer.Expect(read, kHeadWidth, 1);
}

}  // namespace
}  // namespace ablate
