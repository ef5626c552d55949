#include <array>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "base/random.h"
#include "gtest/gtest.h"
#include "harness/model/model.h"
#include "tests/variants/catalogue/catalogue.h"

namespace ablate {
namespace {

// Empty for a model that passes without a note.
std::string Remarks(const CheckReport& report) {
  return absl::StrCat(absl::StrJoin(report.failures, "\n"), absl::StrJoin(report.notes, "\n"));
}

class EveryVariantIsValid : public testing::TestWithParam<std::string> {};

// At half the width of `ablate check`, for speed.
TEST_P(EveryVariantIsValid, InEveryArchitectureWhereItHasAMeaning) {
  int checked = 0;
  int distinct = 0;
  for (const std::string_view architecture : kArchitectureNames) {
    SCOPED_TRACE(architecture);
    const std::string size =
        absl::StrCat("{width: 32, ffn_width: 48, architecture: ", architecture, "}");
    const ablate::RowConfig setup = ResolveRowConfig(GetParam(), size).value();
    const ablate::RowConfig baseline = ResolveRowConfig("vanilla", size).value();
    const bool compare =
        GetParam() != "vanilla" && ToJson(setup.training) == ToJson(baseline.training);
    absl::StatusOr<CheckReport> report =
        CheckOnStandardTask(setup.model, compare ? &baseline.model : nullptr);
    if (absl::IsFailedPrecondition(report.status())) continue;
    ASSERT_TRUE(report.ok()) << report.status();
    ++checked;
    distinct += 1 - std::erase_if(report->notes, [](const std::string& note) {
                  return note.starts_with("computes the same");
                });
    EXPECT_EQ(Remarks(*report), "");
  }
  EXPECT_GT(checked, 0);
  EXPECT_GT(distinct, 0) << "it is the baseline in every architecture";
}

INSTANTIATE_TEST_SUITE_P(Registry, EveryVariantIsValid, testing::ValuesIn(AllVariants()),
                         [](const auto& info) { return info.param; });

template <typename T>
auto AnyOf(const T& items, Random& random) {
  return items[random.Below(std::ssize(items))];
}

TaskShape AnyTask(Random& random) {
  TaskShape shape = {
      .prediction = AnyOf(std::array{Prediction::kTokens, Prediction::kTokens, Prediction::kClass,
                                     Prediction::kValues, Prediction::kRowValues},
                          random),
      .outputs = 3,
      .max_length = AnyOf(std::array{5, 16, 34, 34, 104}, random)};
  if (shape.prediction == Prediction::kValues) {
    shape.input_width = 7;
  } else {
    shape.vocabulary = AnyOf(std::array{12, 75}, random);
  }
  return shape;
}

TEST(Combinations, TwoParametersOfOneNameAreRefused) {
  const ModelConfig model = ResolveVariant("weighted+synthesizer_dense_plus_alpha", "").value();
  Random random(0);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "mixer.alpha",
                      Model::Build(model, AnyTask(random)).status().ToString());
}

// ABLATE_COMBINATIONS=5000 searches further.
TEST(RandomCombinations, PassOrAreRefusedWithAReason) {
  int count = 150;
  if (const char* asked = std::getenv("ABLATE_COMBINATIONS")) {
    ASSERT_TRUE(absl::SimpleAtoi(asked, &count));
  }
  const std::vector<std::string> names = AllVariants();
  int checked = 0;
  int rough = 0;  // as gla+fixup can be at three layers: a note on the check, and no fault
  for (int seed = 0; seed < count; ++seed) {
    Random random(seed);
    std::vector<std::string> parts = names;
    random.Shuffle(parts);
    parts.resize(3);
    const std::string name = absl::StrJoin(parts, "+");
    const std::string_view architecture = AnyOf(kArchitectureNames, random);
    const std::string size = absl::StrCat("{width: 32, ffn_width: 48, architecture: ", architecture,
                                          ", layers: ", 2 + random.Below(2), "}");
    const TaskShape shape = AnyTask(random);
    SCOPED_TRACE(absl::StrCat("seed ", seed, ": ", name, " ", size, ", length ", shape.max_length,
                              ", prediction ", static_cast<int>(shape.prediction)));

    const absl::StatusOr<ModelConfig> model = ResolveVariant(name, size);
    const absl::Status refusal = model.ok() ? Model::Build(*model, shape).status() : model.status();
    if (refusal.ok()) {
      CheckReport report = CheckModel(*model, shape, nullptr);
      rough += std::erase_if(report.notes,
                             [](const std::string& note) { return note.starts_with("too rough"); });
      EXPECT_EQ(Remarks(report), "");
      ++checked;
    } else {
      EXPECT_TRUE(absl::IsInvalidArgument(refusal) || absl::IsFailedPrecondition(refusal));
      EXPECT_FALSE(refusal.message().empty());
    }
  }
  EXPECT_GT(checked, count / 3) << "too many are refused for this test to mean much";
  EXPECT_LE(rough, checked / 50) << "too many escape the gradient check";
  RecordProperty("checked", checked);
}

}  // namespace
}  // namespace ablate
