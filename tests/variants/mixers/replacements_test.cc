// The mixers that do without the dot product: convolutions and Synthesizers.

#include "tests/variants/mixers/formulas.h"

namespace ablate::naive {
namespace {

const double kRootOfWidth = std::sqrt(kWidth);

Matrix Gated(const ComponentFixture& fixture, const Place& at, const Matrix& x) {
  return fixture.Affine(at.mixer + ".up", x) * Sigmoid(fixture.Affine(at.mixer + ".gate", x));
}

// logits(group) is [1 or length, taps].
Matrix Convolved(const Matrix& u, int64_t groups, bool causal,
                 const std::function<Matrix(int64_t)>& logits) {
  return EachHead(groups, [&](int64_t group) {
    const Matrix weights = Softmax(logits(group));
    EXPECT_EQ(weights.columns, 9);
    Matrix y = 0;
    for (int64_t r = 0; r < 9; ++r) {
      y = y +
          Shifted(Head(u, group, u.columns / groups), r - (causal ? 8 : 4)) * weights.Columns(r);
    }
    return y;
  });
}

TEST(Convolution, LightweightMatchesItsFormula) {
  ExpectMixer("lightweight_conv", "{}", [](const auto& fixture, const Place& at, const Matrix& x) {
    const Matrix kernel = fixture.Weights(at.mixer + ".kernel") * kRootOfWidth;
    return Convolved(Gated(fixture, at, x), 4, at.causal,
                     [&](int64_t g) { return kernel.Rows(g); });
  });
}

Matrix Dynamic(const ComponentFixture& fixture, const Place& at, const Matrix& x, int64_t groups) {
  const Matrix u = Gated(fixture, at, x);
  const Matrix kernels = fixture.Affine(at.mixer + ".kernel", u);
  return Convolved(u, groups, at.causal, [&](int64_t g) { return Head(kernels, g, 9); });
}

TEST(Convolution, DynamicMatchesItsFormula) {
  ExpectMixer("dynamic_conv", "{}", [](const auto& fixture, const Place& at, const Matrix& x) {
    return Dynamic(fixture, at, x, 4);
  });
  ExpectMixer("vanilla",
              "{mixer: {kind: dynamic_conv, channels: 12, groups: 12, extra_projection: true}}",
              [](const auto& fixture, const Place& at, const Matrix& x) {
                return fixture.Affine(at.mixer + ".extra", Dynamic(fixture, at, x, 12));
              });
}

TEST(Convolution, HasAboutAsManyParametersAsAttention) {
  for (const char* variant : {"lightweight_conv", "dynamic_conv"}) {
    ComponentFixture fixture(variant, "{width: 64}");
    const int64_t before = fixture.parameters().count();
    fixture.Make<Mixer>("mixer");
    EXPECT_NEAR((fixture.parameters().count() - before) / (4.0 * 64 * 64), 1, 0.03) << variant;
  }
}

TEST(Convolution, RefusesAPositionSchemeThatWouldDoNothing) {
  for (const char* scheme : {"rope", "alibi", "shaw", "relative_bias_per_layer"}) {
    ExpectRefusal(std::string("lightweight_conv+") + scheme, "{head_width: 4}", kNotApplicable,
                  "acts inside self-attention");
  }
  EXPECT_TRUE(BuildStatus("lightweight_conv+sinusoidal").ok());
  EXPECT_TRUE(BuildStatus("alibi", "{by_layer: [{layers: [1], mixer: dynamic_conv}]}").ok());
  ExpectRefusal("vanilla", "{mixer: {kind: dynamic_conv, channels: 10}}", kRejected, "divide");
}

Matrix SyntheticScores(const ComponentFixture& fixture, const std::string& path,
                       const std::string& kind, const Matrix& x, int64_t h) {
  const auto of_head = [&](const char* name) {
    return fixture.Weights(path + name).Rows(h * kSmallTask.max_length, x.rows);
  };
  if (kind == "random") return of_head(".table").Columns(0, x.rows) * kRootOfWidth;
  if (kind == "factorized") {
    return Dot(of_head(".rows"), of_head(".columns").Transposed()) * kRootOfWidth;
  }
  const Matrix q = Head(fixture.Affine(path + ".query", x), h, 8);
  return Dot(Relu(q), fixture.Weights(path + ".table").Rows(0, x.rows).Transposed());
}

// With ALiBi, to show that position biases still apply.
void ExpectSynthesizer(const std::string& kind, const std::string& suffix) {
  const auto formula = [&](const auto& fixture, const Place& at, const Matrix& x) {
    const auto head = [&](const char* name, int64_t h) {
      return Head(fixture.Affine(at.mixer + name, x), h, 8);
    };
    return EachHead(4, [&](int64_t h) {
      Matrix scores = SyntheticScores(fixture, at.mixer, kind, x, h);
      if (suffix == "_plus") scores = scores + Scores(head(".query", h), head(".key", h));
      if (suffix == "_plus_alpha") {
        const Matrix alpha = Sigmoid(fixture.Weights(at.mixer + ".alpha") * kRootOfWidth);
        scores = alpha * scores + (1 - alpha) * Scores(head(".query", h), head(".key", h));
      }
      const Matrix bias = Matrix::Of(x.rows, x.rows, [&](int64_t i, int64_t j) {
        return -std::abs(i - j) / std::pow(4, h + 1);
      });
      return Dot(MaskedSoftmax(scores + bias, at.causal), head(".value", h));
    });
  };
  ExpectMixer("alibi+synthesizer_" + kind + suffix, "{head_width: 8}", formula);
}

TEST(Synthesizer, AllSevenMatchTheirFormulas) {
  ExpectSynthesizer("factorized", "");
  for (const char* kind : {"dense", "random"}) {
    for (const char* suffix : {"", "_plus", "_plus_alpha"}) ExpectSynthesizer(kind, suffix);
  }
}

TEST(Synthesizer, RefusesWhatItWouldIgnore) {
  ExpectRefusal("synthesizer_dense+rope", "{head_width: 4}", kNotApplicable, "queries and keys");
  ExpectRefusal("synthesizer_random+shaw", "{}", kNotApplicable, "queries and keys");
  ExpectRefusal("vanilla", "{mixer: {kind: synthesizer, rank: 2}}", kRejected, "rank");
  EXPECT_TRUE(BuildStatus("synthesizer_random_plus+rope", "{head_width: 4}").ok());
}

}  // namespace
}  // namespace ablate::naive
