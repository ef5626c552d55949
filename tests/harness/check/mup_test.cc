#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "harness/check/check.h"
#include "harness/check/coordinates.h"
#include "harness/training/learner.h"
#include "harness/variant/variants.h"

namespace ablate {
namespace {

using testing::HasSubstr;

constexpr TaskShape kShape = {.vocabulary = 40, .max_length = 16};

RowConfig RowConfigOf(std::string_view variant, std::string_view keys) {
  return ResolveRowConfig(variant, absl::StrCat("{", keys, "}")).value();
}

std::unique_ptr<Model> Built(std::string_view variant, std::string_view keys) {
  std::unique_ptr<Model> model = Model::Build(RowConfigOf(variant, keys).model, kShape).value();
  model->Initialize(Random(0));
  return model;
}

const ParameterStore::Entry& Find(const Model& model, std::string_view name) {
  return *std::ranges::find(model.parameters().entries(), name, &ParameterStore::Entry::name);
}

Batch SomeBatch() {
  const std::vector<int32_t> tokens = {3, 1, 4, 1, 5, 9, 2, 6};
  return {.input = {8, {8}, tokens}, .targets = {1, 4, 1, 5, 9, 2, 6, 5}};
}

TEST(Mup, ChangesNothingAtTheBaseSize) {
  const auto losses = [](std::string_view keys) {
    const std::unique_ptr<Model> model = Built("nanogpt", keys);
    Learner learner(*model, {}, Random(0), 1);
    return std::vector{learner.Step(0, SomeBatch()), learner.Step(1, SomeBatch())};
  };
  EXPECT_EQ(losses("parametrization: mup"), losses(""));
}

// Width 256 is 4 times the base, and 8 layers are 4 times its depth.
TEST(Mup, FollowsThePublishedRules) {
  const std::unique_ptr<Model> model =
      Built("nanogpt", "parametrization: mup, width: 256, heads: 16, layers: 8");
  const auto& table = Find(*model, "embedding.table");
  const auto& up = Find(*model, "decoder.0.feed_forward.up.weight");
  const double at_base = 0.02 * std::sqrt(768.0 / 64);
  EXPECT_NEAR(table.init.scale, at_base, 1e-12);
  EXPECT_NEAR(up.init.scale, at_base / 2, 1e-12);
  EXPECT_NEAR(Find(*model, "decoder.0.mixer.out.weight").init.scale, at_base / 2 / 2, 1e-12);
  EXPECT_NEAR(up.epsilon_factor, 1.0 / 16, 1e-12);

  // Adam's first step moves each weight by its rate.
  const auto largest_move = [&](const ParameterStore::Entry& entry, std::span<const float> before) {
    double largest = 0;
    for (int64_t i = entry.offset; i < entry.offset + entry.shape.size(); ++i) {
      largest = std::max<double>(largest, std::abs(model->parameters().values()[i] - before[i]));
    }
    return largest;
  };
  const std::span<const float> values = model->parameters().values();
  const std::vector<float> before(values.begin(), values.end());
  Learner(*model, {.learning_rate = 0.01, .schedule = {"constant"}, .warmup = 0, .weight_decay = 0},
          Random(0), 1)
      .Step(0, SomeBatch());
  EXPECT_NEAR(largest_move(table, before), 0.01, 1e-5);
  EXPECT_NEAR(largest_move(up, before), 0.01 / 4, 1e-5);
}

// Against a standard model whose last matrices have taken up the factors: 1 / 2 for each branch,
// and for the logits, through the final norm.
TEST(Mup, ScalesBranchesAndLogits) {
  constexpr const char* kSize = "width: 128, heads: 8, layers: 4";
  const auto mup = Built("nanogpt", absl::StrCat("parametrization: mup, ", kSize));
  const auto standard = Built("nanogpt", kSize);
  std::ranges::copy(mup->parameters().values(), standard->parameters().values().begin());
  for (const ParameterStore::Entry& entry : standard->parameters().entries()) {
    if (entry.name.ends_with("out.weight") || entry.name.ends_with("down.weight") ||
        entry.name == "decoder.final_norm.gain") {
      for (float& value : standard->parameters().values(entry)) value /= 2;
    }
  }
  EXPECT_NEAR(Learner(*mup, {}, Random(0), 1).Step(0, SomeBatch()),
              Learner(*standard, {}, Random(0), 1).Step(0, SomeBatch()), 1e-6);
}

std::string Fault(std::string_view variant, std::string_view keys) {
  const ablate::RowConfig setup = RowConfigOf(variant, keys);
  return MeasureCoordinates(setup.model, kShape, setup.training).value().Fault();
}

TEST(CoordinateCheck, PassesUnderMupAndFailsWithout) {
  for (const char* variant : {"vanilla", "nanogpt", "llama", "gated_deltanet"}) {
    EXPECT_EQ(Fault(variant, "parametrization: mup"), "") << variant;
    EXPECT_THAT(Fault(variant, ""), HasSubstr("training moves")) << variant;
  }
}

TEST(CoordinateCheck, PassesWithOtherOptimizers) {
  for (const char* variant : {"muon", "lion", "schedule_free"}) {
    EXPECT_EQ(Fault(variant, "parametrization: mup"), "") << variant;
  }
}

TEST(CoordinateCheck, IsPartOfTheChecksUnderMup) {
  const ModelConfig growing =
      RowConfigOf("vanilla",
                  "parametrization: mup, residual: {kind: formula, forward: x + branch(norm(x)) * "
                  "width / 64}")
          .model;
  EXPECT_THAT(CheckModel(growing, kShape, nullptr).failures,
              testing::ElementsAre(HasSubstr("so it has no muP form")));
}

TEST(Mup, AComponentWithoutAFormSaysSo) {
  const auto status = [](std::string_view variant, std::string_view keys) {
    return Model::Build(RowConfigOf(variant, keys).model, kShape).status();
  };
  EXPECT_THAT(status("ngpt", "parametrization: mup").message(), HasSubstr("no muP form"));
  EXPECT_TRUE(status("post_norm", "parametrization: mup, width: 128").ok());
  EXPECT_TRUE(absl::IsFailedPrecondition(status("post_norm", "parametrization: mup, layers: 4")));
}

}  // namespace
}  // namespace ablate
