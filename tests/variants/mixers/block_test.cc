#include "tests/variants/mixers/formulas.h"

namespace ablate::naive {
namespace {

constexpr std::string_view kBothStacks = "{position: none, architecture: encoder_decoder}";

// The parts of one layer of an encoder_decoder, by name.
struct Layer {
  std::string Path(const std::string& name) const { return at.layer + "." + name; }
  Matrix Affine(const std::string& name, const Matrix& x) const {
    return fixture.Affine(Path(name), x);
  }
  Matrix Normed(const std::string& sublayer, const Matrix& x) const {
    return fixture.Normed(Path(sublayer + ".residual.norm"), x);
  }
  Matrix Self(const Matrix& z) const {
    return Affine("mixer.out", Projections(fixture, Path("mixer"), z).Heads(at.causal));
  }
  Matrix Cross(const Matrix& z) const {
    if (!at.causal) return 0;
    const Projections p(fixture, Path("cross_attention"), z, memory);
    return Affine("cross_attention.out", p.Heads(false));
  }
  Matrix Ffn(const Matrix& z, const std::string& name = "feed_forward") const {
    return Affine(name + ".down", Relu(Affine(name + ".up", z)));
  }

  const ComponentFixture& fixture;
  Place at;
  Matrix memory = Matrix::Gaussian(9, kWidth, 7);
};

void ExpectBlock(std::string_view variant, std::string_view model, int64_t layer,
                 const std::function<Matrix(const Layer&, const Matrix&)>& formula) {
  for (Place at : {kDecoder, kEncoder}) {
    at.layer.back() = static_cast<char>('0' + layer);
    ComponentFixture fixture(variant, model);
    const auto block = fixture.Make<Block>("", at.side, layer);
    const Layer parts = {fixture, at};
    ExpectOutput(fixture, block, at, Input(), formula(parts, Input()), parts.memory);
  }
}

Matrix AfterAttention(const Layer& l, const Matrix& x) {
  const Matrix y = x + l.Self(l.Normed("mixer", x));
  return l.at.causal ? y + l.Cross(l.Normed("cross_attention", y)) : y;
}

TEST(Block, SequentialMatchesItsFormula) {
  ExpectBlock("vanilla", kBothStacks, 0, [](const Layer& l, const Matrix& x) {
    const Matrix y = AfterAttention(l, x);
    return y + l.Ffn(l.Normed("feed_forward", y));
  });
}

TEST(Block, CanonLayersStandAtAllFourSites) {
  ExpectBlock("canon", kNoPosition, 0, [](const Layer& l, const Matrix& x) {
    const auto input = [&](const std::string& name, const Matrix& y) {
      return CanonLayer(l.fixture, l.Path(name + ".input_canon"), l.Normed(name, y));
    };
    const auto project = [&](const std::string& name, const Matrix& z) {
      return CanonLayer(l.fixture, l.Path(name + ".canon"), l.Affine(name, z));
    };
    const Matrix z = input("mixer", x);
    Projections p(l.fixture, l.Path("mixer"), z);
    p.q = project("mixer.query", z);
    p.k = project("mixer.key", z);
    p.v = project("mixer.value", z);
    const Matrix y = x + l.Affine("mixer.out", p.Heads(l.at.causal));
    const Matrix hidden = Relu(project("feed_forward.up", input("feed_forward", y)));
    return y + l.Affine("feed_forward.down", hidden);
  });
}

TEST(Block, ParallelSublayersShareOneInput) {
  ExpectBlock("parallel_block", kBothStacks, 0, [](const Layer& l, const Matrix& x) {
    const Matrix z = l.Normed("mixer", x);
    return x + l.Self(z) + l.Cross(z) + l.Ffn(z);
  });
  ExpectBlock("vanilla", "{position: none, block: {kind: parallel, scaled: true}}", 0,
              [](const Layer& l, const Matrix& x) {
                const Matrix z = l.Normed("mixer", x);
                return x + (l.Self(z) + l.Ffn(z)) / std::sqrt(2);
              });
}

Matrix Branched(const Layer& l, const std::string& name, const std::string& ffn, const Matrix& x) {
  const Matrix z = l.Normed(name, x);
  const bool cross = name != "mixer";
  const Matrix heads =
      Projections(l.fixture, l.Path(name), z, cross ? l.memory : z).Heads(l.at.causal && !cross);
  const Matrix kappa = Softmax(l.fixture.Weights(l.Path(name + ".kappa")) * std::sqrt(kWidth));
  const Matrix alpha = Softmax(l.fixture.Weights(l.Path(name + ".alpha")) * std::sqrt(kWidth));
  const Matrix out = l.fixture.Weights(l.Path(name + ".out.weight"));
  Matrix y = x;
  for (int64_t h = 0; h < 4; ++h) {
    y = y + l.Ffn(Dot(Head(heads, h), out.Rows(3 * h, 3)) * kappa(0, h), ffn) * alpha(0, h);
  }
  return y;
}

TEST(Block, WeightedSendsEachHeadThroughTheFeedForward) {
  ExpectBlock("weighted", kBothStacks, 0, [](const Layer& l, const Matrix& x) {
    const Matrix y = Branched(l, "mixer", "feed_forward", x);
    return l.at.causal ? Branched(l, "cross_attention", "cross_feed_forward", y) : y;
  });
  ExpectRefusal("weighted+lightweight_conv", "{}", kNotApplicable, "plain attention");
  ExpectRefusal("weighted", "{heads: 1}", kNotApplicable, "two heads");
}

Matrix Separable(const Layer& l, const std::string& name, int64_t taps, int64_t width,
                 const Matrix& x) {
  const Matrix kernel = l.fixture.Weights(l.Path("convolution." + name + ".kernel"));
  const Matrix y = l.Affine("convolution." + name, Depthwise(x, kernel, l.at.causal));
  EXPECT_EQ(kernel.rows, taps);
  EXPECT_EQ(y.columns, width);
  return y;
}

Matrix Widened(const Matrix& x, int64_t width) { return Beside(x, {x.rows, width - x.columns}); }

Matrix EncoderOpening(const Layer& l, const Matrix& x) {
  const Matrix g = l.Normed("glu", x);
  const Matrix y = x + l.Affine("glu.up", g) * Sigmoid(l.Affine("glu.gate", g));
  const Matrix z = l.Normed("convolution", y);
  const Matrix neighbours = Beside(Beside(Shifted(z, -1), z), Shifted(z, 1));
  const Matrix sum = Relu(l.Affine("convolution.wide", z)) +
                     Widened(Relu(l.Affine("convolution.narrow", neighbours)), 18);
  const Matrix u = l.fixture.Normed(l.Path("convolution.norm"), sum);
  return y + Widened(Separable(l, "out", 9, kWidth / 2, u), kWidth);
}

Matrix DecoderOpening(const Layer& l, const Matrix& x) {
  EXPECT_EQ(l.Affine("mixer.query", x).columns, 2 * kWidth);
  const Matrix y = x + l.Self(l.Normed("mixer", x)) + l.Cross(l.Normed("mixer", x));
  const Matrix z = l.Normed("convolution", y);
  const Matrix sum =
      Relu(Separable(l, "wide", 11, 9, z)) + Widened(Separable(l, "narrow", 7, kWidth / 2, z), 9);
  return y + Separable(l, "out", 7, kWidth, l.fixture.Normed(l.Path("convolution.norm"), sum));
}

TEST(Block, AnEvolvedCellOpensWithGatesAndConvolutions) {
  ExpectBlock("evolved", kBothStacks, 0, [](const Layer& l, const Matrix& x) {
    return l.at.causal ? DecoderOpening(l, x) : EncoderOpening(l, x);
  });
}

TEST(Block, AnEvolvedCellEndsWithAnOrdinaryLayerWithSwishInDecoders) {
  ExpectBlock("evolved", kBothStacks, 1, [](const Layer& l, const Matrix& x) {
    const Matrix y = AfterAttention(l, x);
    const Matrix up = l.Affine("feed_forward.up", l.Normed("feed_forward", y));
    return y + l.Affine("feed_forward.down", l.at.causal ? up * Sigmoid(up) : Relu(up));
  });
}

TEST(Block, EvolvedRefusesHalfACellAndRulesThatWouldDoNothing) {
  ExpectRefusal("evolved", "{layers: 1}", kNotApplicable, "two layers");
  ExpectRefusal("block_sharing", "{block: evolved}", kNotApplicable, "its own block");
  ExpectRefusal("universal", "{block: evolved}", kNotApplicable, "its own block");
  ExpectRefusal("evolved", "{by_layer: [{layers: [1], feed_forward: gated}]}", kNotApplicable,
                "has no feed_forward");
  EXPECT_TRUE(BuildStatus("evolved", "{by_layer: [{layers: all, feed_forward: gated}]}").ok());
}

}  // namespace
}  // namespace ablate::naive
