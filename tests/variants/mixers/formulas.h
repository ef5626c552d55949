#ifndef TESTS_VARIANTS_MIXERS_FORMULAS_H_
#define TESTS_VARIANTS_MIXERS_FORMULAS_H_

#include <cmath>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "tests/variants/component_fixture.h"

// What the tests of mixers, positions and blocks share.
namespace ablate::naive {

inline constexpr int64_t kWidth = 12;
inline constexpr int64_t kLength = 21;
inline constexpr std::string_view kNoPosition = "{position: none}";

inline Matrix Input(int64_t length = kLength) { return Matrix::Gaussian(length, kWidth); }

// The first layer of a stack.
struct Place {
  Side side;
  bool causal;
  std::string layer;
  std::string mixer = layer + ".mixer";
};
inline const Place kDecoder = {Side::kDecoder, true, "decoder.0"};
inline const Place kEncoder = {Side::kEncoder, false, "encoder.0"};

inline Matrix Head(const Matrix& x, int64_t head, int64_t width = 3) {
  return x.Columns(head * width, width);
}

// Scaled dot products.
inline Matrix Scores(const Matrix& q, const Matrix& k) {
  return Dot(q, k.Transposed()) / std::sqrt(q.columns);
}

inline Matrix MaskedSoftmax(const Matrix& scores, bool causal, int64_t window = INT64_MAX) {
  return Softmax(Matrix::Of(scores.rows, scores.columns, [&](int64_t i, int64_t j) {
    return (causal && j > i) || std::abs(i - j) >= window ? -1e30 : scores(i, j);
  }));
}

// head(0), head(1), ... side by side.
inline Matrix EachHead(int64_t heads, const std::function<Matrix(int64_t)>& head) {
  Matrix all;
  for (int64_t h = 0; h < heads; ++h) all = Beside(all, head(h));
  return all;
}

struct Projections {
  Projections(const ComponentFixture& fixture, const std::string& path, const Matrix& x,
              const Matrix& source)
      : q(fixture.Affine(path + ".query", x)),
        k(fixture.Affine(path + ".key", source)),
        v(fixture.Affine(path + ".value", source)) {}
  Projections(const ComponentFixture& fixture, const std::string& path, const Matrix& x)
      : Projections(fixture, path, x, x) {}

  // Plain attention in heads of width 3, before the last projection.
  Matrix Heads(bool causal) const {
    return EachHead(q.columns / 3, [&](int64_t h) {
      return Dot(MaskedSoftmax(Scores(Head(q, h), Head(k, h)), causal), Head(v, h));
    });
  }

  Matrix q, k, v;
};

// Row t is x's row t + offset, or zeros.
inline Matrix Shifted(const Matrix& x, int64_t offset) {
  return Matrix::Of(x.rows, x.columns, [&](int64_t t, int64_t c) {
    return t + offset >= 0 && t + offset < x.rows ? x(t + offset, c) : 0;
  });
}

// kernel [taps, width], ending at the current position or centred on it.
inline Matrix Depthwise(const Matrix& x, const Matrix& kernel, bool causal) {
  Matrix y = 0;
  for (int64_t r = 0; r < kernel.rows; ++r) {
    y = y + Shifted(x, r - (causal ? kernel.rows - 1 : kernel.rows / 2)) * kernel.Rows(r);
  }
  return y;
}

inline Matrix CanonLayer(const ComponentFixture& fixture, const std::string& path,
                         const Matrix& x) {
  return x + Depthwise(x, fixture.Weights(path + ".kernel"), /*causal=*/true);
}

// Pair (2m, 2m + 1) of row t, turned by t · 10000^(-2m / width).
inline Matrix Rotated(const Matrix& x) {
  return Matrix::Of(x.rows, x.columns, [&](int64_t t, int64_t c) {
    const int64_t even = c - c % 2;
    const double angle = t / std::pow(10000, static_cast<double>(even) / x.columns);
    return c == even ? x(t, c) * std::cos(angle) - x(t, c + 1) * std::sin(angle)
                     : x(t, c - 1) * std::sin(angle) + x(t, c) * std::cos(angle);
  });
}

// Expects `expected` of x alone, of x padded beside a longer row, and of x fed stepwise.
template <typename T>
void ExpectOutput(ComponentFixture& fixture, const Part<T>& part, const Place& place,
                  const Matrix& x, const Matrix& expected, const Matrix& memory = {}) {
  SCOPED_TRACE(place.layer);
  Context alone;
  Context in_batch;
  if (memory.rows > 0) {
    alone.memory = fixture.Padded({memory});
    in_batch.memory = fixture.Padded({Matrix::Gaussian(memory.rows + 2, x.columns, 1), memory});
  }
  EXPECT_TRUE(Near(fixture.Run(part, x, alone), expected)) << "alone";

  const States batch = fixture.Padded({Matrix::Gaussian(x.rows + 5, x.columns, 2), x});
  in_batch.lengths = batch.lengths;
  EXPECT_TRUE(Near(fixture.Unpadded({part(batch.values, in_batch), batch.lengths})[1], expected))
      << "padded";

  if (!place.causal) return;
  EXPECT_TRUE(part->DecodesStepwise());
  EXPECT_TRUE(Near(fixture.RunStepwise(part, x, 3, alone), expected)) << "stepwise";
}

// Expects the mixer's output to be its last projection of formula(...), in both stacks.
using MixerFormula = std::function<Matrix(const ComponentFixture&, const Place&, const Matrix& x)>;
inline void ExpectMixer(std::string_view variant, std::string_view model,
                        const MixerFormula& formula, const Matrix& x = Input(),
                        const TaskShape& task = kSmallTask) {
  SCOPED_TRACE(variant);
  for (const Place& place : {kDecoder, kEncoder}) {
    ComponentFixture fixture(variant, model, task);
    const auto mixer = fixture.Make<Mixer>("mixer", place.side);
    ExpectOutput(fixture, mixer, place, x,
                 fixture.Affine(place.mixer + ".out", formula(fixture, place, x)));
  }
}

inline void ExpectRefusal(std::string_view variant, std::string_view model, absl::StatusCode code,
                          std::string_view reason) {
  const absl::Status status = BuildStatus(variant, model);
  EXPECT_EQ(status.code(), code) << variant << " on " << model << ": " << status;
  EXPECT_NE(status.message().find(reason), std::string_view::npos) << status;
}

inline constexpr absl::StatusCode kNotApplicable = absl::StatusCode::kFailedPrecondition;
inline constexpr absl::StatusCode kRejected = absl::StatusCode::kInvalidArgument;

}  // namespace ablate::naive

#endif  // TESTS_VARIANTS_MIXERS_FORMULAS_H_
