// A stack's formula is stated over the baseline's blocks, run one sequence at a time.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <vector>

#include "tests/variants/component_fixture.h"

namespace ablate {
namespace {

using naive::Matrix;
using F = ComponentFixture;

// The baseline's block, which has the same weights as one of its name in any fixture.
Matrix RunBlock(Side side, int64_t layer, const Matrix& x, const Matrix& memory = {}) {
  F f("vanilla", memory.rows > 0 ? "{architecture: encoder_decoder}" : "{}");
  const auto block = f.Make<Block>("", side, layer);
  return f.Run(block, x, {.memory = memory.rows > 0 ? F::Padded({memory}) : States()});
}

Part<Stack> MakeStack(F& f, Side side) { return f.MakeAt<Stack>(f.root().InStack(side), ""); }

std::vector<Matrix> Inputs() {
  return {Matrix::Gaussian(5, 12, 1) * 4.0, Matrix::Gaussian(11, 12, 2) * 4.0};
}

std::vector<Matrix> RunBatch(const Part<Stack>& stack, Context& context) {
  const States input = F::Padded(Inputs());
  context.lengths = input.lengths;
  return F::Unpadded(stack(input.values, context).states);
}

TEST(Plain, SharesOneBlockInTheNamedStackOnly) {
  for (const std::string variant :
       {"vanilla", "block_sharing", "encoder_block_sharing", "decoder_block_sharing"}) {
    F f(variant, "{architecture: encoder_decoder, layers: 3}");
    const auto stack = MakeStack(f, Side::kEncoder);
    const bool shares = variant == "block_sharing" || variant == "encoder_block_sharing";
    Matrix x = Inputs()[0];
    for (int layer = 0; layer < 3; ++layer) x = RunBlock(Side::kEncoder, shares ? 0 : layer, x);
    EXPECT_TRUE(Near(f.Run(stack, Inputs()[0]), f.Normed("encoder.final_norm", x))) << variant;
  }
}

TEST(Transparent, EachDecoderLayerReadsItsOwnMixture) {
  F f("transparent_attention", "{architecture: encoder_decoder}");
  const auto encoder = MakeStack(f, Side::kEncoder);
  const auto decoder = MakeStack(f, Side::kDecoder);
  const Matrix source = Inputs()[0];
  const Matrix first = RunBlock(Side::kEncoder, 0, source);
  const Matrix last = f.Normed("encoder.final_norm", RunBlock(Side::kEncoder, 1, first));
  const Matrix w = Softmax(f.Weights("decoder.encoder_mix") * std::sqrt(12));
  Matrix x = Inputs()[1];
  for (int l = 0; l < 2; ++l) {
    x = RunBlock(Side::kDecoder, l, x, source * w(l, 0) + first * w(l, 1) + last * w(l, 2));
  }
  const Matrix expected = f.Normed("decoder.final_norm", x);

  const States input = F::Padded({source});
  Context encoding = {.lengths = input.lengths};
  const StackResult encoded = encoder(input.values, encoding);
  const Context context = {.encoder = &encoded, .memory = encoded.states};
  EXPECT_TRUE(Near(f.Run(decoder, Inputs()[1], context), expected));
  EXPECT_TRUE(Near(f.RunStepwise(decoder, Inputs()[1], 2, context), expected));
}

// The input, then the state after each step.
std::vector<Matrix> UniversalStates(const F& f, const Matrix& x) {
  const Matrix steps = f.Weights("decoder.steps") * std::sqrt(12);
  std::vector<Matrix> states = {x};
  for (int64_t n = 0; n < steps.rows; ++n) {
    states.push_back(RunBlock(Side::kDecoder, 0, states.back() + steps.Rows(n)));
  }
  return states;
}

struct Halted {
  Matrix y = 0.0;
  int steps = 0;
  double remainder = 1;
};

Halted Halt(const F& f, const std::vector<Matrix>& states, int64_t t) {
  Halted token;
  while (true) {
    const double p = Sigmoid(f.Affine("decoder.halt", states[token.steps].Rows(t)))(0, 0);
    ++token.steps;
    const bool halts = 1 - token.remainder + p > 0.99 || token.steps + 1 == std::ssize(states);
    const double weight = halts ? token.remainder : p;
    token.y = states[token.steps].Rows(t) * weight + token.y * (1 - weight);
    if (halts) return token;
    token.remainder -= p;
  }
}

TEST(Universal, EachTokenHaltsByItself) {
  F f("universal", "{stack: {kind: universal, steps: 3}}");
  const auto stack = MakeStack(f, Side::kDecoder);
  Context context = {.training = true};
  const std::vector<Matrix> outputs = RunBatch(stack, context);
  std::set<int> steps_seen;
  Matrix ponder(2, 1);
  for (int row = 0; row < 2; ++row) {
    const std::vector<Matrix> states = UniversalStates(f, Inputs()[row]);
    Matrix y;
    for (int64_t t = 0; t < states[0].rows; ++t) {
      const Halted token = Halt(f, states, t);
      y = Below(y, token.y);
      ponder(row, 0) += 0.01 * (token.steps + token.remainder) / states[0].rows;
      steps_seen.insert(token.steps);
    }
    EXPECT_TRUE(Near(outputs[row], f.Normed("decoder.final_norm", y)));
  }
  EXPECT_EQ(steps_seen, std::set({1, 2, 3}));
  ASSERT_EQ(context.auxiliary_losses.size(), 1);
  EXPECT_TRUE(Near(f.ToMatrix(context.auxiliary_losses[0]), ponder));
  EXPECT_TRUE(Near(f.RunStepwise(stack, Inputs()[1]), outputs[1]));
}

TEST(Universal, WithoutHaltingGivesTheLastState) {
  F f("universal", "{stack: {kind: universal, halting: false}}");
  const auto stack = MakeStack(f, Side::kDecoder);
  const std::vector<Matrix> states = UniversalStates(f, Inputs()[0]);
  EXPECT_EQ(states.size(), 1 + 4);
  EXPECT_TRUE(Near(f.Run(stack, states[0]), f.Normed("decoder.final_norm", states.back())));
}

Matrix Pooled(const Matrix& x) {
  return Matrix::Of((x.rows + 1) / 2, x.columns, [&](int64_t t, int64_t c) {
    return 2 * t + 1 < x.rows ? (x(2 * t, c) + x(2 * t + 1, c)) / 2 : x(2 * t, c);
  });
}

TEST(Funnel, PoolsOddLengthsWithoutTheirPadding) {
  for (const bool restores : {false, true}) {
    F f("funnel", restores ? "{architecture: encoder, layers: 4}"
                           : "{architecture: encoder_decoder, layers: 4}");
    const auto stack = MakeStack(f, Side::kEncoder);
    Context context;
    const std::vector<Matrix> outputs = RunBatch(stack, context);
    for (int row = 0; row < 2; ++row) {
      const Matrix full = RunBlock(Side::kEncoder, 1, RunBlock(Side::kEncoder, 0, Inputs()[row]));
      const Matrix top =
          RunBlock(Side::kEncoder, 3, Pooled(RunBlock(Side::kEncoder, 2, Pooled(full))));
      const Matrix restored = Matrix::Of(
          full.rows, 12, [&](int64_t t, int64_t c) { return full(t, c) + top(t / 4, c); });
      EXPECT_TRUE(Near(outputs[row], f.Normed("encoder.final_norm", restores ? restored : top)));
    }
  }
}

TEST(Stacks, SayWhereTheyHaveNoMeaning) {
  for (const char* variant : {"funnel", "transparent_attention", "encoder_block_sharing"}) {
    EXPECT_TRUE(absl::IsFailedPrecondition(BuildStatus(variant))) << variant;
  }
  for (const char* variant : {"transparent_attention", "decoder_block_sharing"}) {
    EXPECT_TRUE(absl::IsFailedPrecondition(BuildStatus(variant, "{architecture: encoder}")));
  }
}

TEST(Stacks, ASharedBlockCannotVaryByLayer) {
  EXPECT_TRUE(absl::IsInvalidArgument(BuildStatus("block_sharing+switch")));
  EXPECT_TRUE(absl::IsInvalidArgument(BuildStatus("universal+product_key_memory")));
  EXPECT_TRUE(BuildStatus("block_sharing", "{by_layer: {layers: all, norm: rmsnorm}}").ok());
}

}  // namespace
}  // namespace ablate
