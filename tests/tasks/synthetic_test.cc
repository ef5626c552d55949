// Each solver works from the token ids that a model gets, and shares no code with the generators.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "tests/tasks/support.h"

namespace ablate {
namespace {

constexpr int32_t kZero = 2;  // the first symbol, after the blank and the separator

using Solver = std::function<Tokens(const Tokens&)>;

Tokens Prompt(const Tokens& row) { return {row.begin(), std::ranges::find(row, kSeparatorToken)}; }

// The answer's first token is due at the separator.
Solver AfterPrompt(const Solver& solve) {
  return [solve](const Tokens& row) {
    Tokens targets(Prompt(row).size(), kUnscored);
    for (const int32_t token : solve(Prompt(row))) targets.push_back(token);
    return targets;
  };
}

Tokens SolveRecall(const Tokens& row) {
  std::map<int32_t, int32_t> values;
  Tokens targets(row.size(), kUnscored);
  size_t i = 0;
  for (; row[i + 1] >= 16; i += 2) values[row[i]] = row[i + 1];
  EXPECT_EQ(values.size(), 4);
  for (; i < row.size(); ++i) {
    if (row[i] != 0) targets[i] = values.at(row[i]);
    values.erase(row[i]);
  }
  EXPECT_TRUE(values.empty());
  return targets;
}

Tokens SolveSelectiveCopy(Tokens prompt) {
  std::erase(prompt, 0);
  prompt.insert(prompt.begin(), kUnscored);
  return prompt;
}

Tokens Reversed(const Tokens& tokens) { return {tokens.rbegin(), tokens.rend()}; }

Tokens SolveAdditionHighFirst(const Tokens& prompt) {
  std::vector<std::string> numbers(1);
  for (const int32_t token : prompt) {
    if (token == 0) numbers.emplace_back();
    if (token != 0) numbers.back() += std::to_string(token - kZero);
  }
  for (const std::string& number : numbers) EXPECT_EQ(std::to_string(std::stoll(number)), number);
  const std::string sum = std::to_string(std::stoll(numbers.at(0)) + std::stoll(numbers.at(1)));
  Tokens answer(std::max(numbers[0].size(), numbers[1].size()) + 1 - sum.size(), kZero);
  for (const char digit : sum) answer.push_back(kZero + digit - '0');
  return answer;
}

Tokens SolveParity(const Tokens& bits) {
  return {kZero + std::accumulate(bits.begin(), bits.end(), 0) % 2};
}

Tokens SolveListOps(const Tokens& prompt) {
  constexpr int32_t kMin = kZero + 10;
  Tokens stack;
  for (const int32_t token : prompt) {
    if (token != 0) {
      stack.push_back(token);
      continue;
    }
    Tokens digits;
    for (; stack.back() < kMin; stack.pop_back()) digits.push_back(stack.back() - kZero);
    std::ranges::sort(digits);
    const size_t n = digits.size();
    const int32_t median = n % 2 == 1 ? digits[n / 2] : (digits[n / 2 - 1] + digits[n / 2]) / 2;
    const Tokens results = {digits[0], digits[n - 1], median,
                            std::accumulate(digits.begin(), digits.end(), 0) % 10};
    stack.back() = kZero + results.at(stack.back() - kMin);
  }
  return stack;
}

struct SolvedKind {
  std::string kind;
  std::string options;
  Solver solve;
};

std::vector<SolvedKind> SolvedKinds() {
  return {{"recall", "", SolveRecall},
          {"selective_copy", "", AfterPrompt(SolveSelectiveCopy)},
          {"copy", "symbols: 3", AfterPrompt([](const Tokens& prompt) { return prompt; })},
          {"reverse", "length: 5, test_length: 5", AfterPrompt(Reversed)},
          {"addition", "order: high_first", AfterPrompt(SolveAdditionHighFirst)},
          {"addition", "length: 2, test_length: 3", AfterPrompt([](const Tokens& prompt) {
             return Reversed(SolveAdditionHighFirst(Reversed(prompt)));
           })},
          {"parity", "", AfterPrompt(SolveParity)},
          {"listops", "depth: 4", AfterPrompt(SolveListOps)}};
}

std::set<Tokens> CheckedRows(const std::vector<Batch>& batches, const Solver& solve) {
  std::set<Tokens> rows;
  for (const Batch& batch : batches) {
    for (const SeenRow& row : RowsOf(batch)) {
      EXPECT_EQ(solve(row.tokens), row.targets);
      rows.insert(row.tokens);
    }
  }
  return rows;
}

TEST(SyntheticTest, SolversAgreeWithEveryTargetAndNoSplitsShareARow) {
  for (const auto& [kind, options, solve] : SolvedKinds()) {
    for (const Architecture architecture : kAllArchitectures) {
      SCOPED_TRACE(testing::Message() << kind << " " << options);
      const auto task = MakeTask(kind, "held_out: 128, " + options, architecture);
      ScriptedModel model(*task);
      model.answer = solve;
      for (int seed = 0; seed < 8; ++seed) model.Predict(task->TrainingBatch(Random(seed), 3, 64));
      for (const Batch& batch : model.seen)
        EXPECT_LE(batch.input.length, task->info().training_length);
      std::set<Tokens> all = CheckedRows(model.seen, solve);
      for (const Split split : {Split::kValidation, Split::kTest}) {
        model.seen.clear();
        EXPECT_EQ(task->Evaluate(split, model).metrics.at("exact_match"), 1);
        for (const Tokens& row : CheckedRows(model.seen, solve))
          EXPECT_TRUE(all.insert(row).second);
      }
    }
  }
}

// All 510 strings come up, so this covers every seed.
TEST(SyntheticTest, TrainingReachesEveryShortParityStringButTheHeldOutOnes) {
  const auto task = MakeTask("parity", "length: 8, test_length: 8, held_out: 4000");
  const Solver solve = AfterPrompt(SolveParity);
  const std::set<Tokens> trained = CheckedRows({task->TrainingBatch(Random(0), 0, 20000)}, solve);
  ScriptedModel model(*task);
  task->Evaluate(Split::kValidation, model);
  task->Evaluate(Split::kTest, model);
  const std::set<Tokens> held_out = CheckedRows(model.seen, solve);
  EXPECT_EQ(trained.size() + held_out.size(), 510);
  for (const Tokens& row : held_out) EXPECT_FALSE(trained.contains(row));
  EXPECT_SAYS(NotesOf(*task), "test prompts are distinct");
}

TEST(SyntheticTest, AnEncoderNeverSeesTheAnswer) {
  const auto task = MakeTask("copy", "", Architecture::kEncoder);
  for (const SeenRow& row : RowsOf(task->TrainingBatch(Random(0), 0, 32))) {
    EXPECT_EQ(std::ranges::count(row.tokens, kSeparatorToken), Prompt(row.tokens).size());
  }
}

TEST(SyntheticTest, FactsLearntInTrainingHoldInUnseenSequences) {
  const auto task = MakeTask("memorization", "symbols: 8, key_length: 2, values: 16");
  std::map<std::pair<int32_t, int32_t>, int32_t> facts;
  std::set<Tokens> trained;
  for (const auto& [row, targets] : RowsOf(task->TrainingBatch(Random(5), 0, 200))) {
    trained.insert(row);
    for (size_t i = 2; i < row.size(); i += 3) facts[{row[i - 2], row[i - 1]}] = targets[i];
  }
  ASSERT_EQ(facts.size(), 64);
  ScriptedModel model(*task);
  model.answer = [&](const Tokens& row) {
    EXPECT_FALSE(trained.contains(row));
    EXPECT_LT(std::ranges::max(row), kZero + 8) << "a value is shown";
    Tokens choices(row.size());
    for (size_t i = 2; i < row.size(); i += 3) choices[i] = facts.at({row[i - 2], row[i - 1]});
    return choices;
  };
  EXPECT_EQ(task->Evaluate(Split::kTest, model).metrics.at("accuracy"), 1);
  EXPECT_LT(task->info().floor.score, 0.2);
}

TEST(SyntheticTest, OnlyLengthsBeyondTrainingMakeTheScore) {
  const auto task = MakeTask("copy", "length: 4, test_length: 8, metric: exact_match");
  ScriptedModel model(*task);
  model.answer = AfterPrompt([](Tokens prompt) {
    if (prompt.size() > 5) prompt.back() = 0;
    return prompt;
  });
  const Scores scores = task->Evaluate(Split::kTest, model);
  EXPECT_EQ(scores.metrics.at("exact_match"), 0.25);
  EXPECT_EQ(scores.metrics.at("exact_match_in_range"), 1);
  EXPECT_DOUBLE_EQ(scores.metrics.at("accuracy"), 23.0 / 26);
  EXPECT_EQ(scores.by_length.at(5), 1);
  EXPECT_EQ(scores.by_length.at(6), 0);
}

TEST(SyntheticTest, AdditionIsBalancedOverDigitCounts) {
  const auto task = MakeTask("addition", "length: 3, test_length: 3");
  std::map<std::pair<int64_t, size_t>, int> counts;
  for (const SeenRow& row : RowsOf(task->TrainingBatch(Random(0), 0, 4500))) {
    ++counts[{std::ranges::find(row.tokens, 0) - row.tokens.begin(), Prompt(row.tokens).size()}];
  }
  ASSERT_EQ(counts.size(), 9);
  for (const auto& [sizes, count] : counts) EXPECT_NEAR(count, 500, 100);
}

TEST(SyntheticTest, FloorsMatchTheirKnownValues) {
  EXPECT_EQ(MakeTask("recall", "")->info().floor.score, 0.25);
  EXPECT_GE(MakeTask("parity", "length: 10, test_length: 10")->info().floor.score, 0.5);
  EXPECT_NEAR(MakeTask("parity", "held_out: 4000")->info().floor.score, 0.5, 0.04);
  EXPECT_NEAR(MakeTask("listops", "depth: 4, length: 200")->info().floor.score, 0.24, 0.04);
}

TEST(SyntheticTest, ImpossibleSettingsAreRefused) {
  EXPECT_SAYS(Refusal("recall", "pairs: 6"), "length of at least 18");
  EXPECT_SAYS(Refusal("selective_copy", "copied: 16"), "length of at least 33");
  EXPECT_SAYS(Refusal("copy", "length: 20"), "test_length (16)");
  EXPECT_SAYS(Refusal("parity", "length: 1, test_length: 1"), "too few examples");
  EXPECT_SAYS(Refusal("memorization", "key_length: 5"), "2^20");
  EXPECT_SAYS(Refusal("memorization", "", Architecture::kEncoderDecoder), "no context");
}

// Cramer's rule on the first two pairs gives w, and so every later y.
TEST(RegressionTest, TargetsFollowFromThePairsShown) {
  for (const Architecture architecture : kAllArchitectures) {
    const auto task = MakeTask("in_context_regression", "dimensions: 2, points: 5", architecture);
    for (int step = 0; step < 10; ++step) {
      const Batch batch = task->TrainingBatch(Random(0), step, 1);
      std::vector<double> v(batch.source.vectors.begin(), batch.source.vectors.end());
      v.insert(v.end(), batch.input.vectors.begin(), batch.input.vectors.end());
      ASSERT_EQ(v.size(), 18);  // the last y is not shown
      const double determinant = v[0] * v[5] - v[1] * v[4];
      const double w0 = (v[2] * v[5] - v[1] * v[6]) / determinant;
      const double w1 = (v[0] * v[6] - v[2] * v[4]) / determinant;
      EXPECT_EQ(batch.CountScored(), architecture == Architecture::kDecoder ? 5 : 1);
      EXPECT_EQ(batch.targets.back(), 0);
      for (int64_t i = 0; i < batch.input.length; ++i) {
        if (batch.targets[i] == kUnscored) continue;
        const int64_t x = 2 * (batch.source.length + i);
        EXPECT_NEAR(batch.target_values[i], w0 * v[x] + w1 * v[x + 1], 1e-3);
      }
    }
  }
}

TEST(RegressionTest, PairedPositionsHoldXAndYAndTheLastHidesItsY) {
  const std::string options = "dimensions: 1, points: 3, layout: paired, weight_variance: 0.2";
  for (const Architecture architecture : kAllArchitectures) {
    const auto task = MakeTask("in_context_regression", options, architecture);
    const Batch batch = task->TrainingBatch(Random(0), 0, 1);
    std::vector<float> v = batch.source.vectors;
    v.insert(v.end(), batch.input.vectors.begin(), batch.input.vectors.end());
    ASSERT_EQ(v.size(), 6);
    EXPECT_NEAR(v[3], v[1] / v[0] * v[2], 1e-5);
    EXPECT_EQ(v[5], 0);
    EXPECT_EQ(batch.CountScored(), 1);
    EXPECT_NEAR(batch.target_values.back(), v[1] / v[0] * v[4], 1e-5);
    EXPECT_NEAR(task->info().floor.score, 0.2, 0.06);
  }
}

TEST(RegressionTest, BoundsMatchTheory) {
  const auto task = MakeTask("in_context_regression", "dimensions: 3, points: 6, held_out: 8000");
  EXPECT_NEAR(task->info().floor.score, 3, 0.15);
  const std::string note = NotesOf(*task);
  EXPECT_NEAR(std::stod(note.substr(note.rfind(' '))), (3 + 2 + 1) / 6.0, 0.05);
  ScriptedModel model(*task);
  const Scores scores = task->Evaluate(Split::kTest, model);
  EXPECT_NEAR(scores.metrics.at("squared_error"), 1, 1e-9);
  EXPECT_EQ(scores.by_length.size(), 6);
}

}  // namespace
}  // namespace ablate
