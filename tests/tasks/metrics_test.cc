#include <gtest/gtest.h>

#include "base/files.h"
#include "base/json.h"
#include "tasks/metrics/class_metrics.h"
#include "tasks/metrics/text_metrics.h"

namespace ablate {
namespace {

// make_metric_cases.py writes the cases.
TEST(MetricsTest, AgreeWithSacrebleuRougeScoreAndSquad) {
  const Json file = *Json::Parse(*ReadFile("tests/tasks/metric_cases.json"));
  ASSERT_GT(file["cases"].array()->size(), 50);
  for (const Json& corpus : *file["cases"].array()) {
    std::vector<JudgedText> texts;
    for (const Json& text : *corpus["texts"].array()) {
      texts.push_back({.output = *text.array()->at(0).string()});
      for (const Json& reference : *text.array()->at(1).array()) {
        texts.back().references.push_back(*reference.string());
      }
    }
    const auto metrics = TextMetrics(texts);
    for (const auto& [name, score] : *corpus["scores"].object()) {
      EXPECT_NEAR(metrics.at(name), score.number().value_or(-1), 1e-9) << name << corpus.Compact();
    }
  }
}

TEST(MetricsTest, ExactMatchForgivesOnlyWhiteSpace) {
  const std::vector<JudgedText> texts = {
      {" a  b", {"c", "a b"}}, {"-5", {"5"}}, {"Paris", {"paris"}}, {"\xFF", {"x"}}};
  EXPECT_EQ(TextMetrics(texts).at("exact_match"), 0.25);
}

TEST(MetricsTest, MacroF1CountsEveryClassThatOccurs) {
  const std::vector<int32_t> truths = {0, 0, 0, 1, 1, 2};
  const std::vector<int32_t> choices = {0, 0, 1, 1, 3, 0};
  EXPECT_EQ(ClassMetrics(truths, choices).at("accuracy"), 0.5);
  EXPECT_DOUBLE_EQ(ClassMetrics(truths, choices).at("macro_f1"), (2.0 / 3 + 0.5 + 0 + 0) / 4);
}

}  // namespace
}  // namespace ablate
