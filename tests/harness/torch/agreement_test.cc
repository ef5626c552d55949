// The written model against our engine. With ABLATE_EVERY_VARIANT set, every built-in variant in
// each architecture; otherwise a seeded sample of those.

#include "harness/trainer/torch/agreement.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "gtest/gtest.h"
#include "harness/variant/resolved_suite.h"
#include "harness/variant/variants.h"
#include "tests/harness/torch/support.h"

namespace ablate {
namespace {

constexpr double kTolerance = 1e-4;
constexpr size_t kSampleSize = 60;

// Longer than a chunk of a scan, than a window, and than the exact buckets of a relative bias.
constexpr TaskShape kTokens = {.vocabulary = 50, .max_length = 80};

class Agreement : public testing::Test {
 protected:
  // A model with no meaning there is passed over.
  void Expect(const std::string& name, const ModelConfig& config, const TaskShape& task = kTokens) {
    SCOPED_TRACE(name);
    absl::StatusOr<Disagreement> found =
        CompareWithTorch(SharedHost(), TestDevice(), config, task, 0);
    if (absl::IsFailedPrecondition(found.status()) && !Model::Build(config, task).ok()) return;
    ASSERT_TRUE(found.ok()) << found.status();
    ++compared_;
    EXPECT_LE(found->scores, kTolerance);
    EXPECT_LE(found->objective, kTolerance);
    // A unit within round-off of a kink may fall on either side, which a second batch will not
    // repeat.
    if (found->gradient > kTolerance) {
      std::cout << name << ": " << found->worst_tensor << " differs by " << found->gradient
                << " on the first batch\n";
      EXPECT_LE(++second_batches_, 2);
      found = CompareWithTorch(SharedHost(), TestDevice(), config, task, 1);
      ASSERT_TRUE(found.ok()) << found.status();
    }
    EXPECT_LE(found->gradient, kTolerance) << found->worst_tensor;
    worst_scores_ = std::max(worst_scores_, found->scores);
    worst_gradient_ = std::max(worst_gradient_, found->gradient);
  }

  void ExpectVariant(std::string_view variant, std::string_view model,
                     const TaskShape& task = kTokens) {
    const auto config = ResolveVariant(variant, absl::StrCat("{width: 32, ", model, "}"));
    ASSERT_TRUE(config.ok()) << config.status();
    Expect(absl::StrCat(variant, " with ", model), *config, task);
  }

  // Each variant of the suite that has a formula.
  void ExpectFormulas(const std::string& text, std::string_view architecture) {
    const auto suite =
        ResolveSuite(ParseSuite(text, "formulas.yaml",
                                {.sets = {"tasks=[recall]", "model.width=32",
                                          absl::StrCat("model.architecture=", architecture)}}));
    ASSERT_TRUE(suite.ok()) << suite.status();
    for (size_t i = 0; i < suite->variants.size(); ++i) {
      const ModelConfig& config = suite->configs[0][0][i].model;
      if (!absl::StrContains(ToJson(config).Compact(), "\"formula\"")) continue;
      Expect(absl::StrCat(suite->variants[i].name, " as ", architecture), config);
    }
  }

  void TearDown() override {
    EXPECT_GT(compared_, 0);
    std::cout << compared_ << " models; scores within " << worst_scores_ << ", gradients within "
              << worst_gradient_ << "\n";
  }

  int compared_ = 0, second_batches_ = 0;
  double worst_scores_ = 0, worst_gradient_ = 0;
};

TEST_F(Agreement, BuiltInVariants) {
  std::vector<std::pair<std::string, std::string>> cases;
  const std::vector<NamedVariant> variants = BuiltInVariants().value();
  for (const NamedVariant& variant : variants) {
    for (const std::string_view architecture : kArchitectureNames)
      cases.emplace_back(variant.name, absl::StrCat("architecture: ", architecture));
  }
  if (std::getenv("ABLATE_EVERY_VARIANT") == nullptr) {
    Random(1).Shuffle(cases);
    cases.resize(kSampleSize);
  }
  for (const auto& [variant, model] : cases) ExpectVariant(variant, model);
}

TEST_F(Agreement, RandomCombinationsWithDropout) {
  const std::vector<NamedVariant> variants = BuiltInVariants().value();
  Random random(2);
  const int wanted = std::getenv("ABLATE_EVERY_VARIANT") == nullptr ? 15 : 150;
  while (compared_ < wanted && !HasFatalFailure()) {
    std::string name;
    for (int part = 0; part < 3; ++part)
      absl::StrAppend(&name, part == 0 ? "" : "+",
                      variants[random.Below(std::ssize(variants))].name);
    const std::string model = absl::StrCat("{width: 32, layers: 3, dropout: 0.1, architecture: ",
                                           kArchitectureNames[random.Below(3)], "}");
    const auto config = ResolveVariant(name, model);
    if (config.ok() && Model::Build(*config, kTokens).ok())
      Expect(absl::StrCat(name, " with ", model), *config);
  }
}

TEST_F(Agreement, EveryKindOfInputAndPrediction) {
  for (const Prediction prediction :
       {Prediction::kClass, Prediction::kValues, Prediction::kRowValues}) {
    for (const std::string_view model : {"architecture: decoder", "architecture: encoder"}) {
      ExpectVariant("vanilla", model,
                    {.vocabulary = 50, .prediction = prediction, .outputs = 3, .max_length = 20});
      ExpectVariant("rope", model,
                    {.input_width = 5, .prediction = prediction, .outputs = 3, .max_length = 20});
    }
  }
  EXPECT_EQ(compared_, 12);
}

TEST_F(Agreement, UnderMup) {
  for (const std::string_view variant : {"vanilla", "llama", "switch"})
    ExpectVariant(variant, "parametrization: mup, base_width: 16, base_layers: 1");
}

TEST_F(Agreement, OnTheShortestTasks) {
  for (const int64_t length : {1, 2, 3}) {
    for (const std::string_view variant : {"vanilla", "llama", "funnel", "gated_deltanet"}) {
      ExpectVariant(variant, "architecture: encoder_decoder",
                    {.vocabulary = 50, .max_length = length});
    }
  }
}

TEST_F(Agreement, TheManualsFormulas) {
  for (const char* page : {"README.md", "docs/formulas.md", "docs/adding_a_variant.md"}) {
    const std::string text = ReadFile(page).value();
    for (const std::string_view block : absl::StrSplit(text, "```")) {
      if (!block.starts_with("yaml\n") || !absl::StrContains(block, "kind: formula")) continue;
      for (const std::string_view architecture : kArchitectureNames)
        ExpectFormulas(std::string(block.substr(5)), architecture);
    }
  }
  EXPECT_GE(compared_, 21);
}

TEST_F(Agreement, OtherFormulas) {
  ExpectFormulas(ReadFile("tests/variants/formula/twins.yaml").value(), "decoder");
  for (const std::string_view architecture : {"decoder", "encoder_decoder"})
    ExpectFormulas(ReadFile("tests/harness/torch/formulas.yaml").value(), architecture);
}

}  // namespace
}  // namespace ablate
