// What changes the stream between sublayers and blocks, against its formula.

#include <gtest/gtest.h>

#include <cmath>

#include "harness/model/model.h"
#include "tests/variants/mixers/formulas.h"

namespace ablate::naive {
namespace {

using F = ComponentFixture;

const std::vector<int32_t> kTokens = {3, 22, 0, 0, 9};

// A decoder's stack without a final norm, and its parts by formula.
struct Decoder {
  explicit Decoder(std::string_view variant, int layers = 3)
      : f(variant, absl::StrCat("{position: none, final_norm: false, layers: ", layers, "}")),
        stack(f.MakeAt<Stack>(f.root().InStack(Side::kDecoder), "")) {}

  void Expect(const Matrix& expected) {
    EXPECT_TRUE(Near(f.Run(stack, x, {.tokens = F::ToIndices({1, 5}, kTokens)}), expected));
  }

  // Sublayer 2 l is layer l's mixer, and the next its feed-forward.
  static std::string Path(int sublayer) {
    return absl::StrCat("decoder.", sublayer / 2, sublayer % 2 == 0 ? ".mixer" : ".feed_forward");
  }
  Matrix Normed(int sublayer, const Matrix& h) const {
    return f.Normed(Path(sublayer) + ".residual.norm", h);
  }
  Matrix Branch(int sublayer, const Matrix& h) const {
    const std::string path = Path(sublayer);
    if (sublayer % 2 == 1) return f.Affine(path + ".down", Relu(f.Affine(path + ".up", h)));
    return f.Affine(path + ".out", Projections(f, path, h).Heads(true));
  }
  Matrix Layer(int layer, Matrix h) const {
    for (const int sublayer : {2 * layer, 2 * layer + 1})
      h = h + Branch(sublayer, Normed(sublayer, h));
    return h;
  }
  Matrix Hook(std::string_view name) const {
    return f.Weights(absl::StrCat("decoder.hooks.", name));
  }

  F f;
  Part<Stack> stack;
  Matrix x = Input(5);
};

TEST(Streams, EmbeddingSkip) {
  Decoder d("embedding_skip");
  Matrix h = d.x;
  for (int l = 0; l < 3; ++l)
    h = d.Layer(l, h * d.Hook("embedding_skip.kept")(0, l) +
                       RmsNorm(d.x) * d.Hook("embedding_skip.added")(0, l));
  d.Expect(h);
}

TEST(Streams, UnetSkipsMirrorTheFirstHalf) {
  Decoder d("unet_skips", 5);
  const Matrix weights = d.Hook("unet_skips.weights");
  const Matrix first = d.Layer(0, d.x);
  const Matrix second = d.Layer(1, first);
  d.Expect(
      d.Layer(4, d.Layer(3, d.Layer(2, second) + second * weights(0, 1)) + first * weights(0, 0)));
}

TEST(Streams, SmearAndBigramsCompose) {
  Decoder d("smear+bigram_hash");
  Matrix h = d.x + d.Hook("smear.amount") * Sigmoid(d.f.Affine("decoder.hooks.smear.gate", d.x)) *
                       Shifted(d.x, -1);
  const Matrix table = d.Hook("bigram_hash.table");
  ASSERT_EQ(table.rows, 115);
  const Matrix pairs = Matrix::Of(5, kWidth, [&](int64_t t, int64_t c) {
    return table(t == 0 ? 114 : ((36313 * kTokens[t]) ^ (27191 * kTokens[t - 1])) % 114, c);
  });
  for (int l = 0; l < 3; ++l) h = d.Layer(l, h + pairs * d.Hook("bigram_hash.amounts")(0, l));
  d.Expect(h);
}

TEST(Streams, AttentionResiduals) {
  Decoder d("attn_residual");
  std::vector<Matrix> results = {d.x};
  Matrix h = d.x;
  for (int s = 0; s < 6; ++s) {
    results.push_back(d.Branch(s, d.Normed(s, h)));
    Matrix scores;
    for (const Matrix& y : results)
      scores = Beside(scores, RowSums(RmsNorm(y) * d.f.Weights(d.Path(s) + ".residual.query")));
    h = 0;
    for (size_t i = 0; i < results.size(); ++i) h = h + Softmax(scores).Columns(i) * results[i];
  }
  d.Expect(h);
}

TEST(Streams, HyperConnections) {
  Decoder d("hyper_connection");
  std::vector<Matrix> streams(4, d.x);
  for (int s = 0; s < 6; ++s) {
    const auto weights = [&](const char* name) {
      return d.f.Weights(d.Path(s) + ".residual." + name);
    };
    const auto connection = [&](int i, int column) {
      const Matrix change = Tanh(Dot(RmsNorm(streams[i]), weights("dynamic").Columns(column)));
      return change * weights("scales")(0, column == 5 ? 1 : 0) + weights("connections")(i, column);
    };
    Matrix input = 0;
    for (int i = 0; i < 4; ++i) input = input + connection(i, 0) * streams[i];
    const Matrix result = d.Branch(s, d.Normed(s, input));
    std::vector<Matrix> next;
    for (int j = 0; j < 4; ++j) {
      next.push_back(connection(j, 5) * result);
      for (int i = 0; i < 4; ++i) next[j] = next[j] + connection(i, 1 + j) * streams[i];
    }
    streams = next;
  }
  d.Expect((streams[0] + streams[1] + streams[2] + streams[3]) / 4);
}

TEST(Streams, OutputNormAndHybridNorm) {
  const auto joined = [](std::string_view variant, Slot sublayer, const auto& formula) {
    F f(variant);
    Site site = f.root();
    site.sublayer = sublayer;
    const auto residual = f.MakeAt<Residual>(site, "r");
    const Matrix x = Input();
    Context context;
    const auto branch = [](const Tensor& h) { return Apply(Function::kTanh, h); };
    EXPECT_TRUE(Near(F::ToMatrix(residual(F::Padded({x}).values, branch, context)), formula(f, x)))
        << variant;
  };
  joined("output_norm", Slot::kMixer,
         [](const F& f, const Matrix& x) { return x + f.Normed("r.norm", Tanh(x)); });
  joined("hybrid_norm", Slot::kMixer, [](const F&, const Matrix& x) { return x + Tanh(x); });
  joined("hybrid_norm", Slot::kFeedForward, [](const F& f, const Matrix& x) {
    return f.Normed("r.norm", x) + Tanh(f.Normed("r.norm", x));
  });
}

Matrix Unit(const Matrix& x) { return RmsNorm(x, 0) / std::sqrt(x.columns); }

TEST(Streams, NgptScalesAfterItRotatesWithGroupedHeadsToo) {
  ExpectMixer("ngpt+gqa", "{head_width: 4}", [](const F& f, const Place& at, const Matrix& x) {
    const Projections p(f, at.mixer, x);
    return EachHead(4, [&](int64_t h) {
      const Matrix scale = f.Weights(at.mixer + ".unit_scale").Rows(h) * std::sqrt(kWidth);
      const Matrix q = Unit(Rotated(Head(p.q, h, 4))) * scale;
      const Matrix k = Unit(Rotated(Head(p.k, h / 2, 4))) * scale;
      return Dot(MaskedSoftmax(Dot(q, k.Transposed()) * std::sqrt(4), at.causal),
                 Head(p.v, h / 2, 4));
    });
  });
}

TEST(Streams, NgptStepsAlongTheSphere) {
  F f("ngpt", "{heads: 3}");
  const auto block = f.Make<Block>("");
  const double root = std::sqrt(kWidth);
  const auto step = [&](const std::string& path, const Matrix& h, const Matrix& result) {
    const Matrix alpha =
        f.Weights(path + ".residual.step").Map([&](double a) { return std::abs(a * 0.05 * root); });
    return Unit(h + alpha * (Unit(result) - h));
  };
  const Matrix x = Unit(Input());
  const Projections p(f, kDecoder.mixer, x);
  const Matrix heads = EachHead(3, [&](int64_t h) {
    const Matrix scale = f.Weights(kDecoder.mixer + ".unit_scale").Rows(h) * root;
    const Matrix scores = Dot(Unit(Rotated(Head(p.q, h, 4))) * scale,
                              (Unit(Rotated(Head(p.k, h, 4))) * scale).Transposed()) *
                          std::sqrt(4);
    return Dot(MaskedSoftmax(scores, true), Head(p.v, h, 4));
  });
  const Matrix h = step(kDecoder.mixer, x, f.Affine(kDecoder.mixer + ".out", heads));
  const std::string path = "decoder.0.feed_forward";
  const Matrix gate = f.Affine(path + ".gate", h) * f.Weights(path + ".gate_scale") * root;
  const Matrix up = f.Affine(path + ".up", h) * f.Weights(path + ".up_scale") * root;
  EXPECT_TRUE(
      Near(f.Run(block, x), step(path, h, f.Affine(path + ".down", gate * Sigmoid(gate) * up))));
}

}  // namespace
}  // namespace ablate::naive
