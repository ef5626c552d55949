// Formulas as parts of a suite: checks, decoding, hooks, constants and ids.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "absl/strings/str_join.h"
#include "harness/check/check.h"
#include "harness/model/model.h"
#include "harness/tensor/profile.h"
#include "tests/variants/component_fixture.h"
#include "tests/variants/formula/support.h"

namespace ablate::formula {
namespace {

using naive::Matrix;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

ModelConfig With(std::string_view slot, std::string_view forward,
                 std::string_view variant = "vanilla") {
  return SmallConfig(variant, absl::StrCat("{width: 16, ", slot, ": {kind: formula, forward: \"",
                                           forward, "\"}}"));
}

std::string Failures(const ModelConfig& model) {
  return absl::StrJoin(CheckModel(model, kSmallTask, nullptr).failures, "\n");
}

TEST(Checks, ConvictEachWayOfPeekingAtTheNextToken) {
  for (const char* peek :
       {"x + shift(x, -1)", "x + x.roll(-1, 1)", "x + cat([x[:, 1:], x[:, -1:]], 1)",
        "x - x.mean(1, keepdim=True)", "softmax(x @ x.mT, -1) @ x", "x + x.flip(1)"}) {
    EXPECT_THAT(Failures(With("mixer", peek)), StartsWith("causality")) << peek;
  }
  EXPECT_THAT(Failures(With("activation", "x.softmax(-2)")), StartsWith("causality"));
  EXPECT_THAT(Failures(With("norm", "x - x.mean(0)")), HasSubstr("rows:"));
  EXPECT_THAT(Failures(With("feed_forward", "x / length")), HasSubstr("padding:"));
  EXPECT_THAT(Failures(SmallConfig(
                  "vanilla",
                  "{hooks: {h: {kind: formula, scores: 'scores / scores.abs().amax(-1, True)'}}}")),
              StartsWith("causality"));
}

// The check of stepwise decoding would convict any that claimed it wrongly.
TEST(Decoding, IsStepwiseUnlessTheFormulaItselfReadsOtherPositions) {
  for (const auto& [forward, stepwise] : std::vector<std::pair<std::string, bool>>{
           {"B, T, C = x.shape; x.view(B, T, 4, -1).softmax(-1).view(B, T, C)", true},
           {"(x.transpose(1, 2) * sin(positions)).mT * mask + zeros(length, 1)", true},
           {"causal_conv(shift(x, 2), ones(3, width)) + attention(x, x, shift(x), window=5)", true},
           {"x + (round(4 * x) / 4 - x).detach()", true},
           {"x.cumsum(1) / (positions[:, None] + 1)", false},
           {"x * sin(arange(length))[:, None]", false},
           {"x * cos(arange(x.shape[1]))[:, None]", false},
           {"x * arange(max_length)[:length, None] / max_length", false},
           {"cat([zeros_like(x[:, :1]), x[:, :-1]], dim=1)", false},
           {"x + F.pad(x[:, :-3], (0, 0, 3, 0))", false},
           {"tril(x @ x.mT) @ x / 100", false},
           {"einsum('ts,bsw->btw', tril(ones(length, length)), x) / 10", false}}) {
    const ModelConfig model = With("mixer", forward);
    EXPECT_EQ(Model::Build(model, kSmallTask).value()->decodes_stepwise(), stepwise) << forward;
    EXPECT_EQ(Failures(model), "") << forward;
  }
}

TEST(ShortRows, NeedNoEmptySlice) {
  ComponentFixture fixture(
      "vanilla", "{mixer: {kind: formula, forward: 'x + F.pad(x[:, :-2], (0, 0, 2, 0))'}}");
  const auto mixer = fixture.Make<Mixer>("mixer");
  const Matrix x = Matrix::Gaussian(2, 12);
  EXPECT_TRUE(Near(fixture.Run(mixer, x), x));
}

TEST(Slots, FormulasCombineWithBuiltInVariants) {
  for (const char* other : {"switch", "swiglu", "gqa+rope", "universal"}) {
    EXPECT_EQ(Failures(SmallConfig(other, R"y({width: 16,
        norm: {kind: formula, forward: 'x / (x.norm(dim=-1, keepdim=True) + 1) * 4'},
        residual: {kind: formula, forward: 'h = branch(norm(x)); x + (h + branch(norm(x + h))) / 2'},
        activation: {kind: formula, parameters: {a: {shape: [ffn_width], init: 1}}, forward: x + sin(a * x) ** 2}})y")),
              "")
        << other;
  }
}

constexpr std::string_view kTwoHooks = R"(
variants:
  - {name: double, model: {hooks: {double: {kind: formula, values: 2 * v, queries: q * 0}}}}
  - {name: bend, model: {hooks: {bend: {kind: formula, values: tanh(v), output: o + 1}}}}
)";

TEST(Hooks, ActInTheOrderOfTheCombination) {
  const auto names = [](std::string_view row) {
    std::vector<std::string> found;
    const ModelConfig model = ModelOfSuite(absl::StrCat(kTwoHooks, "  - ", row)).value();
    found.reserve(model.hooks.size());
    for (const HookChoice& hook : model.hooks) found.push_back(hook.name);
    EXPECT_EQ(Failures(model).starts_with("reachability"), true)
        << "queries times 0 have no gradient";
    return found;
  };
  EXPECT_THAT(names("double+gqa+bend+rope"), ElementsAre("double", "bend"));
  EXPECT_THAT(names("bend+double"), ElementsAre("bend", "double"));

  ComponentFixture fixture("vanilla", R"({position: none, hooks: {
      double: {kind: formula, values: 2 * v, queries: q * 0},
      bend: {kind: formula, values: tanh(v), output: o + 1}}})");
  const auto mixer = fixture.Make<Mixer>("mixer");
  const Matrix x = Matrix::Gaussian(5, 12);
  const Matrix v = fixture.Affine("decoder.0.mixer.value", x);
  const Matrix means = Matrix::Of(5, 12, [&](int64_t t, int64_t c) {
    double sum = 0;
    for (int64_t j = 0; j <= t; ++j) sum += std::tanh(2 * v(j, c));
    return sum / (t + 1) + 1;
  });
  EXPECT_TRUE(Near(fixture.Run(mixer, x), fixture.Affine("decoder.0.mixer.out", means)));
}

TEST(Hooks, KeepTheFusedKernelUnlessTheyChangeScores) {
  const auto is_fused = [](std::string_view points) {
    ComponentFixture fixture(
        "gqa+rope", absl::StrCat("{width: 16, hooks: {h: {kind: formula, ", points, "}}}"));
    const auto mixer = fixture.Make<Mixer>("mixer");
    Arena arena;
    Profile profile;
    const Pass pass(arena, {.profile = &profile});
    fixture.parameters().Bind();
    fixture.Run(mixer, Matrix::Gaussian(5, 16));
    return profile.costs.contains({"mixer", "attention"});
  };
  EXPECT_TRUE(is_fused("queries: 2 * q, keys: shift(k), values: v + k, output: o * q"));
  EXPECT_FALSE(is_fused("scores: scores - 0.1 * distance"));
}

TEST(Hooks, CanBeLimitedToLayersOrTakenAway) {
  const std::string start =
      "model: {layers: 4, hooks: {g: {kind: output_gate, layers: every 2}}}\n";
  EXPECT_THAT(ModelOfSuite(start).value().hooks[0].layers, ElementsAre(1, 3));
  EXPECT_TRUE(ModelOfSuite(start + "variants: [{name: off, model: {hooks: {g: none}}}]")
                  .value()
                  .hooks.empty());
}

TEST(Constants, AreTunedUnderEitherSpelling) {
  for (const char* key : {"model.activation.beta", "model.activation.constants.beta"}) {
    const ResolvedSuite suite = ResolveSuite(ParseSuite(absl::StrCat(R"(
variants: [{name: a, model: {activation: {kind: formula, constants: {beta: 1}, forward: x * sigmoid(beta * x)}}}]
tasks: [recall]
tune: {)",
                                                                     key, ": [2, 3]}"),
                                                        "s.yaml"))
                                    .value();
    const std::vector<ablate::RowConfig>& rows = suite.configs[0][0];
    EXPECT_TRUE(rows[0].alternatives.empty());
    ASSERT_EQ(rows[1].alternatives.size(), 1);
    EXPECT_EQ(ToJson(rows[1].model, JsonForm::kForIds)["activation"]["constants"].Compact(),
              R"({"beta":2})");
    EXPECT_EQ(ToJson(rows[1].alternatives[0].model)["activation"]["constants"].Compact(),
              R"({"beta":3})");
  }
}

TEST(Variants, AFormulaInheritsNothingFromTheOneThatItReplaces) {
  const ModelConfig model = ModelOfSuite(R"(
model: {norm: {kind: formula, parameters: {g: {shape: [1], init: 1}}, forward: g * x}}
variants:
  - {name: a, model: {norm: {kind: formula, forward: tanh(x)}, by_layer: [{layers: 1, norm: {kind: formula, forward: x}}]}})")
                                .value();
  EXPECT_EQ(Failures(model), "");
}

TEST(Ids, FollowTheMeaningAlone) {
  const auto id = [](std::string_view forward,
                     std::string_view slope = "{shape: [1], init: 1.702}") {
    const absl::StatusOr<ModelConfig> model =
        ModelOfSuite(absl::StrCat("model: {activation: {kind: formula, parameters: {s: ", slope,
                                  "}, forward: \"", forward, "\"}}"));
    return ToJson(model.value(), JsonForm::kForIds).Compact();
  };
  const std::string first = id("h = s * x\\nreturn x * sigmoid(h).mean(-1, True)");
  EXPECT_EQ(first, id("# a gate\\n\\nz=(self.s*x)  # again\\n(x*\\n torch.mean(z.sigmoid(), "
                      "dim=-1, keepdim=True))",
                      "{init: 1702e-3, shape: 1}"));
  EXPECT_NE(first, id("h = s * x\\nreturn x * sigmoid(h).mean(1, True)"));
  EXPECT_NE(first, id("h = s * x\\nreturn h * sigmoid(x).mean(-1, True)"));
  EXPECT_NE(first,
            id("h = s * x\\nreturn x * sigmoid(h).mean(-1, True)", "{shape: [1], init: 1.7}"));
  EXPECT_NE(first, id("h = s * x\\nreturn x * sigmoid(h).mean(-1, True)",
                      "{shape: [1], init: 1.702, role: other}"));
}

absl::StatusOr<std::unique_ptr<Model>> BuiltFrom(std::string_view slot, std::string_view parameters,
                                                 std::string_view forward, std::string_view more) {
  return Model::Build(
      ModelOfSuite(absl::StrCat("model: {", more, slot, ": {kind: formula, parameters: {",
                                parameters, "}, forward: \"", forward, "\"}}"))
          .value(),
      kSmallTask);
}

TEST(Parameters, StartAlikeHoweverTheProductIsSpelt) {
  const auto start = [](std::string_view parameters, std::string_view forward) {
    const auto model = BuiltFrom("feed_forward", parameters, forward, "init: gpt2, ").value();
    model->Initialize(Random(0));
    const std::span<const float> values = model->parameters().values();
    return std::vector<float>(values.begin(), values.end());
  };
  constexpr const char* kOurs = "up: [width, 96], down: [96, width]";
  constexpr const char* kTorch = "up: [96, width], down: [width, 96]";
  const std::vector<float> plain = start(kOurs, "relu(x @ up) @ down");
  EXPECT_EQ(start(kTorch, "F.linear(relu(F.linear(x, up)), down)"), plain);
  EXPECT_EQ(start(kTorch, "w = down.T; dropout(relu(x @ up.mT) @ w, 0.1, self.training)"), plain);
  EXPECT_EQ(start(kOurs, "einsum('btf,fd->btd', relu(x @ up), down) * sigmoid(x)"), plain);
  EXPECT_EQ(start(kTorch, "einsum('btf,df->btd', relu(x @ up.T), down)"), plain);
}

TEST(Parameters, AGateDoesNotWriteToTheStream) {
  const auto model = BuiltFrom("feed_forward", "down: [width, width], r: [width, width]",
                               "(relu(x) @ down) * sigmoid(x @ r)", "init: zero_outputs, ")
                         .value();
  for (const ParameterStore::Entry& entry : model->parameters().entries()) {
    if (!entry.name.starts_with("decoder.0.feed_forward") || entry.shape.rank() < 2) continue;
    EXPECT_EQ(entry.init.scale == 0, entry.name.ends_with("down.weight")) << entry.name;
  }
}

TEST(Slots, WhatActsInAttentionIsRefusedByAMixerWithoutIt) {
  for (const char* more : {"position: rope, ", "hooks: {gate: output_gate}, "}) {
    EXPECT_TRUE(absl::IsFailedPrecondition(
        BuiltFrom("mixer", "w: [width, width]", "shift(x) @ w", more).status()));
    EXPECT_TRUE(BuiltFrom("mixer", "w: [width, width]", "attention(x, x, x) @ w", more).ok());
  }
}

TEST(Checks, ReportAnIndexOutOfRangeWithItsPlace) {
  const auto model = BuiltFrom("feed_forward", "table: [4, width]", "x + table[positions]", "");
  EXPECT_THAT(CheckModel((*model)->config(), kSmallTask, nullptr).failures,
              testing::ElementsAre(testing::ContainsRegex("s.yaml:1:.*no place 4 among 4")));
}

TEST(Ids, IgnoreTheOrderOfKeywordsAndStatedDefaults) {
  PlainHost host;
  host.values["x"] = 1.0;
  const auto meaning = [&](const char* text) { return host.Compile(text).value().Meaning(); };
  EXPECT_EQ(meaning("x.mean(keepdim=True, dim=-1)"), meaning("mean(x, -1, True)"));
  EXPECT_NE(meaning("x.long() * 2"), meaning("x.long() * 2.0"));  // whose types differ
  EXPECT_EQ(meaning("x.mean(-1, keepdim=False)"), meaning("x.mean(-1)"));
  EXPECT_NE(meaning("clamp(x, min=1)"), meaning("clamp(x, max=1)"));
}

TEST(Parameters, HaveTheirInitAndRole) {
  const auto model =
      Model::Build(SmallConfig("vanilla",
                               R"y({layers: 1, width: 64, init: gpt2, feed_forward: {kind: formula,
      parameters: {
        up: [width, 100], down: [100, width],
        noisy: {shape: [100, 100], init: 'normal(2, 1 / sqrt(width))', role: other},
        even: {shape: [100, 100], init: 'uniform(-1, 3)'},
        gain: {shape: [100], role: gain}, bias: {shape: [100], init: zeros},
        table: [max_length, width]},
      forward: '(x @ up @ noisy @ even * gain + bias) @ down + table[positions]'}})y"),
                   kSmallTask)
          .value();
  model->Initialize(Random(0));
  EXPECT_TRUE(model->has_position_tables());
  const auto expect = [&](std::string_view name, ParameterRole role, double mean,
                          double deviation) {
    const auto& entries = model->parameters().entries();
    const auto entry = std::ranges::find(entries, absl::StrCat("decoder.0.feed_forward.", name),
                                         &ParameterStore::Entry::name);
    ASSERT_NE(entry, entries.end()) << name;
    const std::span<const float> values = model->parameters().values(*entry);
    const double found = std::accumulate(values.begin(), values.end(), 0.0) / values.size();
    const double squares =
        std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / values.size();
    EXPECT_EQ(entry->role(), role) << name;
    EXPECT_NEAR(found, mean, 0.06 * deviation) << name;
    EXPECT_NEAR(std::sqrt(squares - found * found), deviation, 0.05 * deviation) << name;
  };
  expect("up.weight", ParameterRole::kHidden, 0, 0.02);
  expect("down.weight", ParameterRole::kHidden, 0, 0.02 / std::sqrt(2));
  expect("noisy", ParameterRole::kOther, 2, 0.125);
  expect("even.weight", ParameterRole::kHidden, 1, 2 / std::sqrt(3));
  expect("gain", ParameterRole::kGain, 1, 0);
  expect("bias", ParameterRole::kBias, 0, 0);
  expect("table", ParameterRole::kPosition, 0, 0.02);
}

}  // namespace
}  // namespace ablate::formula
