// The tasks on strings of signs, from the token ids that a model gets.

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <map>

#include "absl/strings/str_cat.h"
#include "tests/tasks/support.h"

namespace ablate {
namespace {

std::vector<double> Signs(const Batch& batch, int64_t row) {
  std::vector<double> signs(batch.input.length);
  for (size_t t = 0; t < signs.size(); ++t)
    signs[t] = batch.input.tokens[row * signs.size() + t] ? 1 : -1;
  return signs;
}

// Answers by a rule of the signs.
class RuleModel final : public Predictor {
 public:
  explicit RuleModel(std::function<double(const std::vector<double>&)> rule)
      : rule_(std::move(rule)) {}

  Predictions Predict(const Batch& batch) override {
    Predictions predictions;
    for (int64_t row = 0; row < batch.rows(); ++row)
      predictions.values.push_back(rule_(Signs(batch, row)));
    return predictions;
  }
  std::vector<Tokens> Generate(const Batch&, int64_t, int32_t) override { return {}; }

 private:
  std::function<double(const std::vector<double>&)> rule_;
};

// Terms are orthonormal, so dividing by the root of their count gives variance 1.
double Polynomial(std::string_view target, const std::vector<double>& x) {
  double sum = 0;
  double terms = 0;
  const auto add = [&](double term) {
    sum += term;
    ++terms;
  };
  for (size_t a = 0; a < x.size(); ++a) {
    if (target == "sum") add(x[a]);
    if (target == "alternating") add(std::pow(-1, a) * x[a]);
    for (size_t b = a + 1; b < x.size(); ++b) {
      if (target == "pairs" || (target == "neighbours" && b == a + 1)) add(x[a] * x[b]);
    }
  }
  return sum / std::sqrt(terms);
}

TEST(PolynomialTest, TargetsAreTheFormulasAndScoresAreAsDefined) {
  for (const char* target : {"sum", "alternating", "pairs", "neighbours"}) {
    const auto task =
        MakeTask("polynomial", absl::StrCat("length: 7, held_out: 8000, target: ", target));
    const Batch batch = task->TrainingBatch(Random(0), 0, 20);
    for (int64_t row = 0; row < 20; ++row) {
      EXPECT_NEAR(batch.target_values[row], Polynomial(target, Signs(batch, row)), 1e-6);
    }
    EXPECT_NEAR(task->info().floor.score, 1, 0.08);
    RuleModel third([&](const std::vector<double>& x) { return Polynomial(target, x) / 3; });
    const Scores scores = task->Evaluate(Split::kTest, third);
    EXPECT_NEAR(scores.metrics.at("learnability"), 1.0 / 3, 1e-6);
    EXPECT_NEAR(scores.metrics.at("squared_error"), task->info().floor.score * 4 / 9, 1e-6);
  }
}

TEST(PolynomialTest, TheNoteGivesWhatTheMeanOverPermutationsLearns) {
  for (const char* target : {"alternating", "neighbours"}) {
    std::map<int, std::pair<double, int>> by_count;  // the sum of targets, and how many
    for (unsigned bits = 0; bits < 32; ++bits) {
      std::vector<double> x(5);
      for (int a = 0; a < 5; ++a) x[a] = (bits >> a & 1) ? 1 : -1;
      by_count[std::popcount(bits)].first += Polynomial(target, x);
      ++by_count[std::popcount(bits)].second;
    }
    double share = 0;
    for (const auto& [ones, group] : by_count)
      share += group.first * group.first / group.second / 32;
    EXPECT_SAYS(NotesOf(*MakeTask("polynomial", absl::StrCat("length: 5, target: ", target))),
                absl::StrCat("learnability ", share, ","));
  }
}

TEST(MarkovTest, SwitchesAtItsRateAndRepeatingTheLastSignFailsElsewhere) {
  const auto task = MakeTask("markov_mixture", "least: 0.2, most: 0.2, held_out: 4000");
  const Batch batch = task->TrainingBatch(Random(0), 0, 4000);
  double switches = 0;
  double last_switches = 0;
  for (int64_t row = 0; row < 4000; ++row) {
    const std::vector<double> x = Signs(batch, row);
    for (size_t t = 1; t < x.size(); ++t) switches += x[t] != x[t - 1];
    last_switches += batch.target_values[row] != x.back();
  }
  EXPECT_NEAR(switches / 4000 / 15, 0.2, 0.006);
  EXPECT_NEAR(last_switches / 4000, 0.2, 0.02);

  RuleModel best([](const std::vector<double>& x) { return 0.6 * x.back(); });
  const Scores scores = task->Evaluate(Split::kTest, best);
  EXPECT_NEAR(scores.metrics.at("squared_error"), 1 - 0.36, 1e-6);
  EXPECT_NEAR(scores.metrics.at("learnability"), 1, 1e-6);
  EXPECT_GT(scores.metrics.at("squared_error_anywhere"), 1);
  EXPECT_SAYS(NotesOf(*task), "the best possible, scores 0.640");
  EXPECT_SAYS(Refusal("markov_mixture", "least: 0.5"), "least must not exceed most");
}

}  // namespace
}  // namespace ablate
