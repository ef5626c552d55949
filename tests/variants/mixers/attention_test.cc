#include <vector>

#include "tests/variants/mixers/formulas.h"

namespace ablate::naive {
namespace {

TEST(Attention, MatchesItsFormulaWithAndWithoutBiases) {
  for (const char* model : {"{position: none}", "{position: none, mixer: {bias: true}}"}) {
    ExpectMixer("vanilla", model, [](const auto& fixture, const Place& at, const Matrix& x) {
      return Projections(fixture, at.mixer, x).Heads(at.causal);
    });
  }
}

TEST(Attention, GroupsOfHeadsShareKeysAndValues) {
  for (const auto& [variant, groups] : {std::pair("gqa", 2), std::pair("mqa", 1)}) {
    ExpectMixer(variant, kNoPosition, [&](const auto& fixture, const Place& at, const Matrix& x) {
      const Projections p(fixture, at.mixer, x);
      EXPECT_EQ(p.k.columns, 3 * groups);
      return EachHead(4, [&](int64_t h) {
        const Matrix scores = Scores(Head(p.q, h), Head(p.k, h * groups / 4));
        return Dot(MaskedSoftmax(scores, at.causal), Head(p.v, h * groups / 4));
      });
    });
  }
}

TEST(Attention, AShareOfHeadsRoundsDownToADivisor) {
  ComponentFixture fixture("gqa", "{heads: 9, head_width: 2}");
  fixture.Make<Mixer>("mixer");
  EXPECT_EQ(fixture.Weights("decoder.0.mixer.key.weight").columns, 3 * 2);
}

Matrix Windowed(const Projections& p, bool causal, int64_t window) {
  return EachHead(4, [&](int64_t h) {
    return Dot(MaskedSoftmax(Scores(Head(p.q, h), Head(p.k, h)), causal, window), Head(p.v, h));
  });
}

TEST(Attention, TheWindowIsAQuarterOfTheLengthUpTo128) {
  for (const auto& [longest, window] : {std::pair(48, 12), std::pair(4096, 128)}) {
    const auto formula = [&](const auto& fixture, const Place& at, const Matrix& x) {
      return Windowed({fixture, at.mixer, x}, at.causal, window);
    };
    ExpectMixer("sliding_window", kNoPosition, formula, Input(window + 9),
                {.vocabulary = 23, .max_length = longest});
  }
}

TEST(Attention, SoftCappingBendsScoresAtFifty) {
  const auto formula = [](const auto& fixture, const Place& at, const Matrix& x) {
    const Projections p(fixture, at.mixer, x);
    return EachHead(4, [&](int64_t h) {
      const Matrix capped = Tanh(Scores(Head(p.q, h), Head(p.k, h)) / 50) * 50;
      return Dot(MaskedSoftmax(capped, at.causal), Head(p.v, h));
    });
  };
  ExpectMixer("soft_capping", kNoPosition, formula, Input() * 4);
}

TEST(Attention, QkNormComesBeforeTheRotation) {
  ExpectMixer(
      "qk_norm+rope", "{head_width: 4}", [](const auto& fixture, const Place& at, const Matrix& x) {
        const Projections p(fixture, at.mixer, x);
        return EachHead(4, [&](int64_t h) {
          const Matrix q = RmsNorm(Head(p.q, h, 4)) * fixture.Weights(at.mixer + ".query.gain");
          const Matrix k = RmsNorm(Head(p.k, h, 4)) * fixture.Weights(at.mixer + ".key.gain");
          return Dot(MaskedSoftmax(Scores(Rotated(q), Rotated(k)), at.causal), Head(p.v, h, 4));
        });
      });
}

// Head h of (identity + mixing) · matrices.
Matrix Mixed(const Matrix& mixing, const std::vector<Matrix>& matrices, int64_t h) {
  Matrix sum = matrices[h];
  for (int64_t g = 0; g < 4; ++g) sum = sum + matrices[g] * mixing(h, g);
  return sum;
}

// With two key heads, qk_norm, talking heads and a cap of 2.
Matrix Elaborate(const ComponentFixture& fixture, const std::string& path, const Projections& p,
                 bool causal, int64_t window) {
  std::vector<Matrix> scores(4);
  std::vector<Matrix> weights(4);
  for (int64_t h = 0; h < 4; ++h) {
    scores[h] = Scores(RmsNorm(Head(p.q, h)) * fixture.Weights(path + ".query.gain"),
                       RmsNorm(Head(p.k, h / 2)) * fixture.Weights(path + ".key.gain"));
  }
  for (int64_t h = 0; h < 4; ++h) {
    const Matrix mixed = Mixed(fixture.Weights(path + ".score_mixing"), scores, h);
    weights[h] = MaskedSoftmax(Tanh(mixed / 2) * 2, causal, window);
  }
  return EachHead(4, [&](int64_t h) {
    return Dot(Mixed(fixture.Weights(path + ".weight_mixing"), weights, h), Head(p.v, h / 2));
  });
}

TEST(Attention, ItsOptionsCombine) {
  ExpectMixer("gqa+qk_norm+talking_heads+canon",
              "{position: none, mixer: {soft_cap: 2, window: 5}}",
              [](const auto& fixture, const Place& at, const Matrix& x) {
                Projections p(fixture, at.mixer, x);
                p.q = CanonLayer(fixture, at.mixer + ".query.canon", p.q);
                p.k = CanonLayer(fixture, at.mixer + ".key.canon", p.k);
                p.v = CanonLayer(fixture, at.mixer + ".value.canon", p.v);
                return Elaborate(fixture, at.mixer, p, at.causal, 5);
              });
}

TEST(Attention, CrossAttentionSeesAllOfTheMemoryAndNoPositions) {
  const std::string path = "decoder.0.cross";
  ComponentFixture fixture("gqa+qk_norm+talking_heads", "{cross_attention: {soft_cap: 2}}");
  const auto cross = fixture.Make<CrossAttention>("cross");
  const Matrix memory = Matrix::Gaussian(9, kWidth, 7);
  const Matrix heads = Elaborate(fixture, path, {fixture, path, Input(), memory}, false, INT64_MAX);
  ExpectOutput(fixture, cross, kDecoder, Input(), fixture.Affine(path + ".out", heads), memory);
}

TEST(Attention, LaterLayersAverageTheirValuesWithTheFirst) {
  ComponentFixture fixture("value_residual", "{position: none, layers: 3}");
  std::vector<Part<Mixer>> mixers(3);
  for (int layer = 0; layer < 3; ++layer) {
    mixers[layer] = fixture.Make<Mixer>("mixer", Side::kDecoder, layer);
  }
  const States input = fixture.Padded({Input()});
  Context context = {.lengths = input.lengths};
  Matrix first;
  for (int64_t layer = 0; layer < 3; ++layer) {
    const std::string path = "decoder." + std::to_string(layer) + ".mixer";
    Projections p(fixture, path, Input());
    if (layer == 0) first = p.v;
    p.v = (p.v + first) / 2;
    EXPECT_TRUE(Near(fixture.ToMatrix(mixers[layer](input.values, context)),
                     fixture.Affine(path + ".out", p.Heads(true))));
  }
}

TEST(Attention, RefusesWhatCannotWork) {
  ExpectRefusal("vanilla", "{mixer: {kv_heads: 3}}", kRejected, "must divide");
  ExpectRefusal("vanilla", "{mixer: {kv_heads: 1.5}}", kRejected, "a count, or a share");
  ExpectRefusal("vanilla", "{mixer: {window: 2.5}}", kRejected, "a count, or a share");
  ExpectRefusal("value_residual", "{layers: 1}", kNotApplicable, "second layer");
}

TEST(DifferentialAttention, MatchesItsFormulaInALaterLayer) {
  for (const Place& at : {kDecoder, kEncoder}) {
    ComponentFixture fixture("differential_attention", kNoPosition);
    const auto mixer = fixture.Make<Mixer>("mixer", at.side);
    const Projections p(fixture, at.mixer, Input());
    const Matrix products = RowSums(fixture.Weights(at.mixer + ".lambda_query") *
                                    fixture.Weights(at.mixer + ".lambda_key"));
    const auto expected = [&](double start) {
      const double lambda = std::exp(products(0, 0)) - std::exp(products(1, 0)) + start;
      const auto map = [&](int64_t h) {
        return MaskedSoftmax(Scores(Head(p.q, h), Head(p.k, h)), at.causal);
      };
      return fixture.Affine(
          at.mixer + ".out", EachHead(2, [&](int64_t pair) {
            const Matrix read = Dot(map(2 * pair) - map(2 * pair + 1) * lambda, Head(p.v, pair, 6));
            return RmsNorm(read, 1e-5) * fixture.Weights(at.mixer + ".gain") * (1 - start);
          }));
    };
    ExpectOutput(fixture, mixer, at, Input(), expected(0.2));
    EXPECT_TRUE(
        Near(fixture.Run(mixer, Input(), {.layer = 2}), expected(0.8 - 0.6 * std::exp(-0.6))));
  }
}

TEST(DifferentialAttention, RefusesOddHeadsAndRelativeValues) {
  ExpectRefusal("differential_attention", "{heads: 3}", kNotApplicable, "even number");
  ExpectRefusal("differential_attention+shaw", "{}", kNotApplicable, "values");
}

// The quadratic form, which the component never builds.
Matrix Kernelized(const Projections& p, bool causal, bool rotate) {
  const auto features = [](double x) { return x > 0 ? x + 1 : std::exp(x); };
  const Matrix seen = Matrix::Of(p.q.rows, p.q.rows,
                                 [&](int64_t i, int64_t j) { return !causal || j <= i ? 1 : 0; });
  return EachHead(4, [&](int64_t h) {
    const Matrix q = Head(p.q, h, 4).Map(features);
    const Matrix k = Head(p.k, h, 4).Map(features);
    const Matrix plain = Dot(q, k.Transposed()) * seen;
    const Matrix weights = rotate ? Dot(Rotated(q), Rotated(k).Transposed()) * seen : plain;
    return Dot(weights, Head(p.v, h, 4)) / (RowSums(plain) + 1e-6);
  });
}

TEST(LinearAttention, MatchesTheQuadraticForm) {
  for (const bool rope : {false, true}) {
    const auto formula = [&](const auto& fixture, const Place& at, const Matrix& x) {
      return Kernelized({fixture, at.mixer, x}, at.causal, rope);
    };
    ExpectMixer(rope ? "rope" : "linear_attention", "{head_width: 4, mixer: linear_attention}",
                formula, Input(41));
  }
}

TEST(LinearAttention, RefusesBiasesOnScores) {
  for (const char* variant : {"vanilla", "alibi", "shaw"}) {
    ExpectRefusal(variant, "{mixer: linear_attention}", kNotApplicable, "never forms");
  }
}

}  // namespace
}  // namespace ablate::naive
