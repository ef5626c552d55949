#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <vector>

#include "base/random.h"
#include "harness/ops/arithmetic.h"
#include "harness/ops/gated_scan.h"
#include "harness/ops/layout.h"
#include "harness/ops/selective_scan.h"
#include "harness/tensor/arena.h"
#include "harness/tensor/pass.h"
#include "tests/harness/ops/op_checker.h"

namespace ablate {
namespace {

enum class Decay : uint8_t { kNone, kByHead, kByChannel };

struct Scan {
  Decay decay = Decay::kNone;
  bool delta = false;
  int64_t key_width = 5, value_width = 7;
  int64_t key_heads = 1, heads = 2, steps = 1;
  std::vector<int32_t> lengths = {37, 18};  // the first is the longest
  bool reversed = false;
  double strength = 0.1;  // a log-decay is -strength · x⁴
};

constexpr double kScale = 0.7;

// Inputs: q, k, v, and what gives the decay and β. Keys are near unit length at most, and β is
// below 2, so that the state stays bounded.
double KeyFactor(const Scan& s) { return 0.7 / std::sqrt(s.key_width); }

std::vector<Shape> ShapesOf(const Scan& s) {
  const int64_t batch = std::ssize(s.lengths);
  const int64_t length = s.lengths[0];
  return {{batch, length, s.key_heads, s.key_width},
          {batch, length * s.steps, s.key_heads, s.key_width},
          {batch, length * s.steps, s.heads, s.value_width},
          {batch, length, s.heads, s.decay == Decay::kByChannel ? s.key_width : 1},
          {batch, length * s.steps, s.heads}};
}

GatedScanInputs InputsOf(const Scan& s, const Tensors& x) {
  const Tensor square = x[3] * x[3];
  return {x[0],
          x[1] * KeyFactor(s),
          x[2],
          s.decay == Decay::kNone ? Tensor() : square * square * -s.strength,
          s.delta ? Apply(Function::kSigmoid, x[4]) * 2 : Tensor(),
          kScale};
}

// One column of one head's state, token by token.
void Recur(const Scan& s, const Twins& x, int64_t row, int64_t head, int64_t column,
           std::vector<double>& y) {
  const int64_t key_head = head * s.key_heads / s.heads;
  std::vector<double> state(s.key_width);
  for (int64_t i = 0; i < s.lengths[row]; ++i) {
    const int64_t t = s.reversed ? s.lengths[row] - 1 - i : i;
    for (int64_t c = 0; c < s.key_width && s.decay != Decay::kNone; ++c) {
      state[c] *= std::exp(-s.strength * std::pow(x[3]({row, t, head, c}), 4));
    }
    for (int64_t step = t * s.steps; step < (t + 1) * s.steps; ++step) {
      const double* key =
          &x[1].values[((row * x[1].shape[1] + step) * s.key_heads + key_head) * s.key_width];
      double write = x[2]({row, step, head, column});
      if (s.delta) {
        for (int64_t c = 0; c < s.key_width; ++c) write -= state[c] * key[c] * KeyFactor(s);
        write *= 2 / (1 + std::exp(-x[4]({row, step, head})));
      }
      for (int64_t c = 0; c < s.key_width; ++c) state[c] += key[c] * KeyFactor(s) * write;
    }
    double& result = y[((row * s.lengths[0] + t) * s.heads + head) * s.value_width + column];
    for (int64_t c = 0; c < s.key_width; ++c) {
      result += kScale * state[c] * x[0]({row, t, key_head, c});
    }
  }
}

std::vector<double> PlainScan(const Scan& s, const Twins& x) {
  std::vector<double> y(x[2].values.size() / s.steps);
  for (int64_t row = 0; row < std::ssize(s.lengths); ++row) {
    for (int64_t head = 0; head < s.heads; ++head) {
      for (int64_t column = 0; column < s.value_width; ++column) Recur(s, x, row, head, column, y);
    }
  }
  return y;
}

Indices LengthsOf(const std::vector<int32_t>& lengths) {
  return MakeIndices({std::ssize(lengths)}, lengths);
}

void CheckScan(const Scan& s) {
  SCOPED_TRACE(testing::Message() << "decay " << static_cast<int>(s.decay) << ", delta "
                                  << s.delta);
  CheckOp({.inputs = ShapesOf(s),
           .op =
               [&](const Tensors& x) {
                 return GatedScan(InputsOf(s, x),
                                  {.lengths = LengthsOf(s.lengths), .reversed = s.reversed});
               },
           .twin = [&](const Twins& x) { return PlainScan(s, x); }});
}

void CheckEveryRule(Scan s) {
  for (const Decay decay : {Decay::kNone, Decay::kByHead, Decay::kByChannel}) {
    for (const bool delta : {false, true}) {
      s.decay = decay;
      s.delta = delta;
      CheckScan(s);
    }
  }
}

TEST(GatedScan, IsTheRecurrenceOnPaddedRows) { CheckEveryRule({.lengths = {50, 16, 1, 0}}); }

TEST(GatedScan, TakesWidthsOfSeveralVectors) {
  CheckEveryRule({.key_width = 35, .value_width = 3, .heads = 1, .lengths = {34}});
  CheckEveryRule({.key_width = 2, .value_width = 48, .heads = 1, .lengths = {34}});
}

TEST(GatedScan, SharesKeysAmongHeads) {
  CheckEveryRule({.value_width = 2, .key_heads = 2, .heads = 6});
}

TEST(GatedScan, TakesSeveralStepsForAToken) { CheckEveryRule({.steps = 3, .lengths = {13, 6}}); }

TEST(GatedScan, RunsBackwardsFromTheEndOfEachRow) {
  CheckEveryRule({.reversed = true});
  CheckEveryRule({.steps = 2, .lengths = {19, 7}, .reversed = true});
}

// The log-decays range from nearly 0 to below -1000, within one chunk.
TEST(GatedScan, StaysExactUnderStrongDecayOnALongRow) {
  for (const Decay decay : {Decay::kByHead, Decay::kByChannel}) {
    for (const bool delta : {false, true}) {
      CheckScan({decay, delta, 3, 2, 1, 1, 1, {2000}, false, 30});
    }
  }
}

// Inputs: u, what gives Δ, log(-a), b and c.
std::vector<double> PlainSelectiveScan(const Twins& x, const std::vector<int32_t>& lengths,
                                       bool reversed, double strength) {
  const int64_t channels = x[0].shape[2];
  std::vector<double> y(x[0].values.size());
  for (int64_t row = 0; row < std::ssize(lengths); ++row) {
    for (int64_t c = 0; c < channels; ++c) {
      for (int64_t n = 0; n < x[2].shape[0]; ++n) {
        double h = 0;
        for (int64_t i = 0; i < lengths[row]; ++i) {
          const int64_t t = reversed ? lengths[row] - 1 - i : i;
          const double delta = std::pow(x[1]({row, t, c}), 2);
          h = std::exp(-delta * strength * std::exp(x[2]({n, c}))) * h +
              delta * x[0]({row, t, c}) * x[3]({row, t, n});
          y[(row * lengths[0] + t) * channels + c] += h * x[4]({row, t, n});
        }
      }
    }
  }
  return y;
}

SelectiveScanInputs SelectiveInputsOf(const Tensors& x, double strength) {
  return {x[0], x[1] * x[1], Apply(Function::kExp, x[2]) * -strength, x[3], x[4]};
}

std::vector<Shape> SelectiveShapes(const std::vector<int32_t>& lengths, int64_t channels) {
  const Shape u = {std::ssize(lengths), lengths[0], channels};
  return {u, u, {3, channels}, u.With(2, 3), u.With(2, 3)};
}

void CheckSelectiveScan(const std::vector<int32_t>& lengths, int64_t channels, bool reversed,
                        double strength) {
  CheckOp(
      {.inputs = SelectiveShapes(lengths, channels),
       .op =
           [&](const Tensors& x) {
             return SelectiveScan(SelectiveInputsOf(x, strength),
                                  {.lengths = LengthsOf(lengths), .reversed = reversed});
           },
       .twin = [&](const Twins& x) { return PlainSelectiveScan(x, lengths, reversed, strength); }});
}

TEST(SelectiveScan, IsTheRecurrenceInBothDirections) {
  CheckSelectiveScan({21, 8, 1, 0}, 19, /*reversed=*/false, 0.2);
  CheckSelectiveScan({21, 8, 1, 0}, 19, /*reversed=*/true, 0.2);
}

TEST(SelectiveScan, StaysExactUnderStrongDecayOnALongRow) {
  CheckSelectiveScan({2000}, 2, /*reversed=*/false, 100);
}

// `scan` on pieces of its inputs, which carry the state on, against `scan` on the whole. The second
// row ends inside a piece, and the padding that follows must leave its state alone.
void ExpectPiecesMatchTheWhole(
    const std::vector<Shape>& shapes,
    const std::function<Tensor(const Tensors&, const ScanOrder&)>& scan) {
  Arena arena;
  const Pass pass(arena, {});
  Random random(1);
  Tensors x;
  for (const Shape& shape : shapes) {
    x.push_back(Tensor::Filled(shape, [&](std::span<float> values) {
      for (float& value : values) value = random.Normal();
    }));
  }
  const auto piece = [&](int64_t begin, int64_t end, const Indices& lengths, Tensor& state) {
    Tensors part = x;
    for (Tensor& each : part) {
      if (each.shape().rank() > 2) each = Slice(each, 1, begin, end - begin);
    }
    return scan(part, {.lengths = lengths, .offset = begin, .state = &state});
  };
  const auto expect_near = [](const Tensor& a, const Tensor& b) {
    ASSERT_EQ(a.shape(), b.shape());
    for (int64_t i = 0; i < a.size(); ++i) ASSERT_NEAR(a.data()[i], b.data()[i], 5e-5) << i;
  };
  const Indices lengths = LengthsOf({37, 18});
  Tensor whole_state;
  const Tensor whole = piece(0, 37, lengths, whole_state);
  Tensor state;
  Tensor joined;
  for (const auto& [begin, end] : {std::pair(0, 3), {3, 4}, {4, 36}, {36, 37}}) {
    joined = Concat(joined, piece(begin, end, lengths, state), 1);
  }
  expect_near(joined, whole);
  expect_near(state, whole_state);
  Tensor unpadded_state;
  piece(0, 18, {}, unpadded_state);
  expect_near(Slice(state, 0, 1, 1), Slice(unpadded_state, 0, 1, 1));
}

TEST(GatedScan, CarriesItsStateFromPieceToPiece) {
  for (const Scan& s : {Scan{Decay::kByHead, false}, Scan{Decay::kByChannel, true}}) {
    ExpectPiecesMatchTheWhole(ShapesOf(s), [&](const Tensors& x, const ScanOrder& order) {
      return GatedScan(InputsOf(s, x), order);
    });
  }
}

TEST(SelectiveScan, CarriesItsStateFromPieceToPiece) {
  ExpectPiecesMatchTheWhole(SelectiveShapes({37, 18}, 5),
                            [](const Tensors& x, const ScanOrder& order) {
                              return SelectiveScan(SelectiveInputsOf(x, 0.2), order);
                            });
}

TEST(GatedScan, CountsFlopsInProportionToTheLength) {
  const auto flops = [](int64_t length) {
    Arena arena(/*shape_only=*/true);
    const Pass pass(arena, {});
    const Tensor x = Tensor::Empty({1, length, 1, 8});
    GatedScan({x, x, x});
    return pass.flops();
  };
  // Two products with the state, and two over the 136 pairs of a chunk.
  EXPECT_EQ(flops(16), 2 * (2 * 16 * 8 * 8 + 2 * 136 * 8));
  EXPECT_EQ(flops(16000), 1000 * flops(16));
}

}  // namespace
}  // namespace ablate
