#include "harness/check/check.h"

#include <string>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest/gtest.h"
#include "harness/variant/variants.h"

namespace ablate {
namespace {

constexpr TaskShape kTokens = {.vocabulary = 50, .max_length = 128};
constexpr TaskShape kClasses = {
    .vocabulary = 50, .prediction = Prediction::kClass, .outputs = 2, .max_length = 40};
constexpr TaskShape kVectors = {
    .input_width = 5, .prediction = Prediction::kValues, .outputs = 1, .max_length = 21};

ModelConfig Config(std::string_view model, std::string_view variant = "vanilla") {
  const absl::StatusOr<ModelConfig> config =
      ResolveVariant(variant, absl::StrCat("{width: 32, ffn_width: 48, ", model, "}"));
  CHECK_OK(config);
  return *config;
}

CheckReport CheckBroken(std::string_view fault, std::string_view architecture,
                        const TaskShape& shape = kTokens) {
  return CheckModel(Config(absl::StrCat("layers: 1, architecture: ", architecture,
                                        ", feed_forward: {kind: broken, fault: ", fault, "}")),
                    shape, nullptr);
}

std::string Joined(const std::vector<std::string>& lines) { return absl::StrJoin(lines, "\n"); }

testing::AssertionResult Says(const std::vector<std::string>& lines, std::string_view text) {
  if (absl::StrContains(Joined(lines), text)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no '" << text << "' in:\n" << Joined(lines);
}

TEST(Check, PassesTheSoundFormOfTheBrokenComponent) {
  for (const std::string_view architecture : kArchitectureNames) {
    for (const TaskShape& shape : {kTokens, kClasses, kVectors}) {
      const CheckReport report = CheckBroken("none", architecture, shape);
      EXPECT_EQ(Joined(report.failures) + Joined(report.notes), "") << architecture;
    }
  }
}

TEST(Check, PassesOnTheShortestTasks) {
  for (const std::string_view architecture : kArchitectureNames) {
    for (const int64_t length : {1, 2, 3, 9}) {
      const TaskShape shape = {.vocabulary = 2, .max_length = length};
      EXPECT_EQ(Joined(CheckBroken("none", architecture, shape).failures), "") << length;
    }
  }
}

struct Case {
  const char* fault;
  const char* architecture;
  const char* failure;  // the start of the only one
};

TEST(Check, NamesEachFaultAndNoOther) {
  const Case cases[] = {
      {"peeks_faintly", "decoder", "causality: output 0 changes with token 1"},
      {"peeks_in_training", "decoder", "causality: output 0 changes with token 1, in training"},
      {"knows_the_length", "encoder", ""},
      {"peeks", "encoder", ""},
      {"pools_padding", "encoder", "padding: output 0 changes with what the padding holds"},
      {"counts_padding", "encoder", "padding: output 0 changes with the amount of padding"},
      {"pools_rows", "decoder", "rows: output 0 changes with another row of the batch"},
      {"counts_rows", "decoder", "rows: output 0 changes with how the batch is split"},
      {"draws_by_shard", "decoder",
       "rows: output 0 changes with how the batch is split, in training"},
      {"balances_over_rows", "decoder",
       "rows: the auxiliary loss changes with another row of the batch, in training"},
      {"gate_gradient_off_by_5_percent", "decoder",
       "gradient: that of decoder.0.feed_forward.gate predicts"},
      {"bias_gradient_misses_a_quarter", "encoder",
       "gradient: that of encoder.0.feed_forward.shift predicts"},
      {"gradient_wrong_in_training", "encoder_decoder",
       "gradient: that of decoder.0.feed_forward.shift predicts"},
      {"light_auxiliary_loss_detached", "decoder",
       "gradient: that of decoder.0.feed_forward.gate predicts"},
      {"gradient_overflows", "decoder",
       "gradient: that of decoder.0.feed_forward.shift is not finite"},
      {"forgets_its_bias", "encoder_decoder",
       "reachability: the loss gives no gradient to encoder.0.feed_forward.shift and 1 more"},
      {"cancels_its_gate", "decoder",
       "reachability: the loss gives no gradient to decoder.0.feed_forward.gate"},
      {"counts_passes", "decoder", "repeatability: output 0 differs between two equal runs"},
      {"counts_constructions", "decoder", "repeatability: output 0 differs between two equal runs"},
      {"gradient_counts_passes", "decoder",
       "repeatability: the gradient of decoder.0.feed_forward.shift differs"},
      {"forgets_the_offset", "decoder",
       "stepwise decoding: output 1 differs from that of the whole pass"},
      {"divides_by_zero", "decoder", "finiteness: an output is infinite or not a number"},
  };
  for (const auto& [fault, architecture, failure] : cases) {
    SCOPED_TRACE(fault);
    const std::vector<std::string> failures = CheckBroken(fault, architecture).failures;
    EXPECT_EQ(failures.size(), *failure == 0 ? 0 : 1) << Joined(failures);
    EXPECT_TRUE(Says(failures, failure));
  }
}

// These also break stepwise decoding.
TEST(Check, FindsTheTokenThatLeaks) {
  const Case cases[] = {
      {"peeks", "decoder", "causality: output 0 changes with token 4"},
      {"peeks", "encoder_decoder", "causality: output 0 changes with token 4"},
      {"peeks_once_trained", "decoder", "causality: output 0 changes with token 1"},
      {"peeks_across_a_tile", "decoder", "causality: output 95 changes with token 96"},
      {"knows_the_length", "decoder",
       "causality: output 0 changes with the number of later tokens"},
  };
  for (const auto& [fault, architecture, failure] : cases) {
    EXPECT_TRUE(Says(CheckBroken(fault, architecture).failures, failure));
  }
}

TEST(Check, FindsFaultsOnEveryKindOfTask) {
  for (const TaskShape& shape : {kClasses, kVectors}) {
    EXPECT_TRUE(Says(CheckBroken("peeks", "decoder", shape).failures, "causality: output 0"));
    EXPECT_TRUE(Says(CheckBroken("pools_padding", "encoder", shape).failures, "padding: "));
    EXPECT_TRUE(Says(CheckBroken("pools_rows", "encoder", shape).failures, "rows: "));
    EXPECT_TRUE(Says(CheckBroken("gate_gradient_off_by_5_percent", "encoder", shape).failures,
                     "gradient: "));
  }
}

TEST(Check, FindsPaddingInTheSource) {
  for (const char* fault : {"pools_padding", "counts_padding"}) {
    const ModelConfig model = Config(absl::StrCat(
        "architecture: encoder_decoder, by_layer: [{layers: 1, side: encoder, feed_forward: ",
        "{kind: broken, fault: ", fault, "}}]"));
    EXPECT_TRUE(Says(CheckModel(model, kTokens, nullptr).failures, "padding: output 0"));
  }
}

TEST(Check, FindsOneSlightlyWrongScalarAmongHundredsOfTensors) {
  const ModelConfig model = Config(
      "architecture: encoder_decoder, layers: 8, by_layer: [{layers: 4, side: decoder, "
      "feed_forward: {kind: broken, fault: gate_gradient_off_by_5_percent}}]");
  const std::vector<std::string> failures = CheckModel(model, kClasses, nullptr).failures;
  EXPECT_TRUE(Says(failures, "gradient: that of decoder.3.feed_forward.gate predicts"));
}

TEST(Check, FindsADecoderThatIgnoresItsEncoder) {
  const ModelConfig model = Config("architecture: encoder_decoder, cross_attention: deaf");
  EXPECT_TRUE(Says(CheckModel(model, kTokens, nullptr).failures,
                   "encoder: no output changes with the encoder's input"));
}

TEST(Check, FindsALeakInTheOutputLayer) {
  EXPECT_TRUE(Says(CheckModel(Config("output: peeking"), kTokens, nullptr).failures,
                   "causality: the loss at position "));
}

TEST(Check, AdmitsWhenFiniteDifferencesCannotTell) {
  const CheckReport report = CheckBroken("chooses_without_freezing", "decoder");
  EXPECT_TRUE(Says(report.notes, "too rough for finite differences"));
}

TEST(Check, NotesAVariantThatComputesTheSameAsItsBaseline) {
  const ModelConfig baseline = Config("layers: 1");
  const auto notes = [&](std::string_view model) {
    const CheckReport report =
        CheckModel(Config(absl::StrCat("layers: 1, ", model)), kTokens, &baseline);
    EXPECT_EQ(Joined(report.failures), "");
    return Joined(report.notes);
  };
  EXPECT_EQ(notes("mixer: {window: 128}"),
            "computes the same as the baseline on sequences of 127 tokens");
  EXPECT_EQ(notes("mixer: {window: 120}"), "");
  EXPECT_EQ(notes("init: {gain: 0.5}"), "");
  EXPECT_EQ(notes("output: {z_loss: 0}"), "");
  EXPECT_EQ(notes("dropout: 0.1"), "");
}

TEST(Check, SaysWhyAModelCannotBeBuilt) {
  const ModelConfig model = Config("architecture: decoder", "funnel");
  EXPECT_TRUE(absl::IsFailedPrecondition(CheckOnStandardTask(model, nullptr).status()));
  EXPECT_TRUE(Says(CheckModel(model, kTokens, nullptr).failures, "encoder"));
}

}  // namespace
}  // namespace ablate
