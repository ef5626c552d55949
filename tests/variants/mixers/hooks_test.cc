// Hooks on attention, and latent attention, against their formulas.

#include <gtest/gtest.h>

#include <cmath>

#include "tests/variants/mixers/formulas.h"

namespace ablate::naive {
namespace {

using F = ComponentFixture;

Matrix Abs(const Matrix& x) {
  return x.Map([](double v) { return std::abs(v); });
}

TEST(Hooks, GatedAttention) {
  ExpectMixer("gated_attention", kNoPosition, [](const F& f, const Place& at, const Matrix& x) {
    return Projections(f, at.mixer, x).Heads(at.causal) *
           Sigmoid(f.Affine(at.mixer + ".hooks.gate.gate", x));
  });
}

TEST(Hooks, ASinkTakesWeightAndGivesNothing) {
  const auto formula = [](const F& f, const Place& at, const Matrix& x) {
    const Projections p(f, at.mixer, x);
    const Matrix sinks = f.Weights(at.mixer + ".hooks.sink.sinks");
    return EachHead(4, [&](int64_t h) {
      const Matrix scores = Scores(Head(p.q, h), Head(p.k, h));
      const Matrix e = Matrix::Of(x.rows, x.rows, [&](int64_t i, int64_t j) {
        return at.causal && j > i ? 0 : std::exp(scores(i, j));
      });
      return Dot(e / (RowSums(e) + std::exp(sinks(0, h))), Head(p.v, h));
    });
  };
  ExpectMixer("attention_sink", kNoPosition, formula);
  ExpectMixer("attention_sink",
              "{position: none, hooks: {unfused: {kind: formula, scores: scores}}}", formula);
}

TEST(Hooks, Forgetting) {
  for (const char* model : {"{}", "{hooks: {unfused: {kind: formula, scores: scores}}}"}) {
    F f("forgetting", model);
    const auto mixer = f.Make<Mixer>("mixer");
    const Matrix x = Input();
    const Projections p(f, kDecoder.mixer, x);
    const Matrix kept = Log(Sigmoid(f.Affine(kDecoder.mixer + ".hooks.forget.gate", x)));
    const Matrix heads = EachHead(4, [&](int64_t h) {
      Matrix scores = Scores(Head(p.q, h), Head(p.k, h));
      for (int64_t i = 0; i < x.rows; ++i) {
        for (int64_t j = 0; j < i; ++j)
          scores(i, j) += RowSums(kept.Columns(h).Rows(j + 1, i - j).Transposed())(0, 0);
      }
      return Dot(MaskedSoftmax(scores, true), Head(p.v, h));
    });
    ExpectOutput(f, mixer, kDecoder, x, f.Affine(kDecoder.mixer + ".out", heads));
  }
  ExpectRefusal("forgetting", "{architecture: encoder}", kNotApplicable, "for decoders");
}

TEST(Hooks, ExclusiveAttentionWithGroupedHeads) {
  ExpectMixer("exclusive+gqa", kNoPosition, [](const F& f, const Place& at, const Matrix& x) {
    const Projections p(f, at.mixer, x);
    return EachHead(4, [&](int64_t h) {
      const Matrix v = Head(p.v, h / 2);
      const Matrix o = Dot(MaskedSoftmax(Scores(Head(p.q, h), Head(p.k, h / 2)), at.causal), v);
      const Matrix unit = RmsNorm(v, 0) / std::sqrt(3);
      return o - RowSums(o * unit) * unit;
    });
  });
}

TEST(Hooks, Softpick) {
  ExpectMixer("softpick", kNoPosition, [](const F& f, const Place& at, const Matrix& x) {
    const Projections p(f, at.mixer, x);
    return EachHead(4, [&](int64_t h) {
      const Matrix scores = Scores(Head(p.q, h), Head(p.k, h));
      const Matrix e = Matrix::Of(x.rows, x.rows, [&](int64_t i, int64_t j) {
        return at.causal && j > i ? 0 : std::expm1(scores(i, j));
      });
      return Dot(Relu(e) / RowSums(Abs(e)), Head(p.v, h));
    });
  });
  ExpectRefusal("softpick+linear_attention", "{}", kNotApplicable, "never forms");
}

// Two heads of width 8, of which the first `turning` channels are rotated.
MixerFormula PartlyRotated(int64_t turning, int64_t key_offset) {
  return [=](const F& f, const Place& at, const Matrix& x) {
    const Projections p(f, at.mixer, x);
    const auto turned = [&](const Matrix& head, int64_t offset) {
      const Matrix still = Matrix::Of(x.rows, 8 - turning, [&](int64_t t, int64_t c) {
        return head(t == 0 ? 0 : t + offset, turning + c);
      });
      return Beside(Rotated(head.Columns(0, turning)), still);
    };
    return EachHead(2, [&](int64_t h) {
      const Matrix scores = Scores(turned(Head(p.q, h, 8), 0), turned(Head(p.k, h, 8), key_offset));
      return Dot(MaskedSoftmax(scores, at.causal), Head(p.v, h, 8));
    });
  };
}

TEST(Hooks, PartialRopeAndKeyOffset) {
  ExpectMixer("partial_rope", "{heads: 2, head_width: 8}", PartlyRotated(2, 0));
  ExpectMixer("key_offset", "{heads: 2, head_width: 8}", PartlyRotated(4, -1));
}

TEST(LocalGlobal, HasAWindowAndAFasterRotationInAllButTheSixthLayer) {
  for (const int64_t layer : {0, 4, 5}) {
    F f("local_global", "{layers: 7, heads: 3}");
    const auto mixer = f.Make<Mixer>("mixer", Side::kDecoder, layer);
    const std::string path = absl::StrCat("decoder.", layer, ".mixer");
    const Matrix x = Input();
    const Projections p(f, path, x);
    const auto turned = [&](const Matrix& head) {
      if (layer < 5) return Rotated(head);
      const Matrix angle =
          Matrix::Of(x.rows, 1, [](int64_t t, int64_t) { return t / std::sqrt(1e6); });
      const Matrix cos = angle.Map([](double a) { return std::cos(a); });
      const Matrix sin = angle.Map([](double a) { return std::sin(a); });
      return Beside(Rotated(head).Columns(0, 2),
                    Beside(head.Columns(2) * cos - head.Columns(3) * sin,
                           head.Columns(2) * sin + head.Columns(3) * cos));
    };
    const Matrix heads = EachHead(3, [&](int64_t h) {
      const Matrix scores = Scores(turned(Head(p.q, h, 4)), turned(Head(p.k, h, 4)));
      return Dot(MaskedSoftmax(scores, true, layer < 5 ? 12 : 100), Head(p.v, h, 4));
    });
    EXPECT_TRUE(Near(f.Run(mixer, x), f.Affine(path + ".out", heads))) << layer;
  }
}

TEST(Hooks, ValueEmbeddingInEveryOtherLayer) {
  F f("value_embedding", "{position: none, width: 16, head_width: 3}");
  const auto first = f.Make<Mixer>("mixer");
  const auto second = f.Make<Mixer>("mixer", Side::kDecoder, 1);
  const Matrix x = Matrix::Gaussian(4, 16);
  const std::vector<int32_t> tokens = {7, 0, 22, 7};
  const Context context = {.tokens = F::ToIndices({1, 4}, tokens)};
  EXPECT_TRUE(
      Near(f.Run(first, x, context),
           f.Affine("decoder.0.mixer.out", Projections(f, "decoder.0.mixer", x).Heads(true))));
  Projections p(f, "decoder.1.mixer", x);
  const Matrix table = f.Weights("decoder.1.mixer.hooks.value_embedding.table");
  const Matrix gates =
      Sigmoid(f.Affine("decoder.1.mixer.hooks.value_embedding.gate", x.Columns(0, 12)));
  p.v = p.v + Matrix::Of(4, 12, [&](int64_t t, int64_t c) {
          return 3 * gates(t, c / 3) * table(tokens[t], c);
        });
  EXPECT_TRUE(Near(f.Run(second, x, context), f.Affine("decoder.1.mixer.out", p.Heads(true))));
}

TEST(Hooks, NormsAcrossHeadsAndOnEach) {
  ExpectMixer("output_norm", kNoPosition, [](const F& f, const Place& at, const Matrix& x) {
    Projections p(f, at.mixer, x);
    p.q = RmsNorm(p.q) * f.Weights(at.mixer + ".hooks.norm.query.gain");
    p.k = RmsNorm(p.k) * f.Weights(at.mixer + ".hooks.norm.key.gain");
    return p.Heads(at.causal);
  });
  ExpectMixer("hybrid_norm", kNoPosition, [](const F& f, const Place& at, const Matrix& x) {
    Projections p(f, at.mixer, x);
    for (const auto& [all, name] : {std::pair(&p.q, "query"), {&p.k, "key"}, {&p.v, "value"}}) {
      const Matrix gain = f.Weights(at.mixer + ".hooks.norm." + name + ".gain");
      *all = EachHead(4, [&](int64_t h) { return RmsNorm(Head(*all, h)) * gain; });
    }
    return p.Heads(at.causal);
  });
}

TEST(LatentAttention, SharesOneRotatedKey) {
  ExpectMixer("mla", "{heads: 2, head_width: 8}", [](const F& f, const Place& at, const Matrix& x) {
    const Matrix latent =
        RmsNorm(f.Affine(at.mixer + ".latent", x)) * f.Weights(at.mixer + ".latent.gain");
    const Projections p(f, at.mixer, x, latent);
    const Matrix shared = Rotated(f.Affine(at.mixer + ".rotary_key", x));
    return EachHead(2, [&](int64_t h) {
      const Matrix q =
          Beside(Head(p.q, h, 8), Rotated(Head(f.Affine(at.mixer + ".rotary_query", x), h, 4)));
      return Dot(MaskedSoftmax(Scores(q, Beside(Head(p.k, h, 8), shared)), at.causal),
                 Head(p.v, h, 8));
    });
  });
}

}  // namespace
}  // namespace ablate::naive
