// ListOps (Nangia and Bowman 2018, as in Long Range Arena): the value of a prefix expression over
// digits. An operator's token opens its list and a blank closes it. Expressions that are too long
// are drawn again, never cut.

#include <algorithm>
#include <array>
#include <numeric>

#include "tasks/common/sampling.h"
#include "tasks/synthetic/puzzle_task.h"

namespace ablate {
namespace {

enum Operator : uint8_t { kMin, kMax, kMedian, kSumModulo10, kOperators };
constexpr int32_t kFirstOperator = kFirstSymbol + 10;
constexpr double kNestingChance = 0.25;

int32_t Apply(int32_t op, Tokens values) {
  std::ranges::sort(values);
  if (op == kMin) return values.front();
  if (op == kMax) return values.back();
  if (op == kMedian) return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
  return std::accumulate(values.begin(), values.end(), 0) % 10;
}

struct Expressions {
  int64_t depth;
  int64_t children;
  int64_t most_tokens;

  // Appends a list with at most `levels` levels of operators, and returns its value.
  int32_t AppendList(Random& random, int64_t levels, Tokens& tokens) const {
    const auto op = static_cast<int32_t>(random.Below(kOperators));
    tokens.push_back(kFirstOperator + op);
    Tokens values(2 + random.Below(children - 1));
    for (int32_t& value : values) {
      if (levels > 1 && std::ssize(tokens) < most_tokens && random.Uniform() < kNestingChance) {
        value = AppendList(random, levels - 1, tokens);
      } else {
        value = static_cast<int32_t>(random.Below(10));
        tokens.push_back(kFirstSymbol + value);
      }
    }
    tokens.push_back(kBlankToken);
    return Apply(op, std::move(values));
  }

  // An expression, and the token of its value.
  std::pair<Tokens, int32_t> Draw(Random& random) const {
    while (true) {
      Tokens tokens;
      const int32_t value = AppendList(random, depth, tokens);
      if (std::ssize(tokens) <= most_tokens) return {tokens, kFirstSymbol + value};
    }
  }
};

std::array<int32_t, kOperators> CommonestValueByOperator(const Expressions& expressions) {
  Random random = Random(0).Fork("floor");
  std::array<Tokens, kOperators> values;
  for (int i = 0; i < 4000; ++i) {
    const auto [tokens, value] = expressions.Draw(random);
    values[tokens[0] - kFirstOperator].push_back(value);
  }
  std::array<int32_t, kOperators> commonest{};
  std::ranges::transform(values, commonest.begin(), CommonestToken);
  return commonest;
}

absl::StatusOr<std::unique_ptr<Task>> LoadListops(const Options& options,
                                                  const TaskSetting& setting) {
  const Expressions expressions{.depth = options.Int("depth"),
                                .children = options.Int("children"),
                                .most_tokens = options.Int("length") - 1};
  const auto draw = [expressions, guesses = CommonestValueByOperator(expressions),
                     architecture = setting.architecture](Random& random, int64_t) {
    const auto [tokens, value] = expressions.Draw(random);
    return AnswerPuzzle(tokens, {value}, {guesses[tokens[0] - kFirstOperator]}, architecture);
  };
  return MakePuzzleTask(
      {.vocabulary = kFirstOperator + kOperators,
       .floor_rule = "the commonest value for the first operator",
       .draw = draw,
       .longest = [=](int64_t) { return std::pair(expressions.most_tokens, int64_t{1}); }},
      options, setting.architecture);
}

const bool kRegistered = RegisterTaskKind({
    .name = "listops",
    .summary = "Evaluate nested MIN, MAX, MED and SM operations on digits.",
    .options = PuzzleOptions({
        {"depth", OptionType::kInt, "3", "The most levels of operators.", 1, 32},
        {"children", OptionType::kInt, "5", "The most arguments of an operator.", 2, 32},
        {"length", OptionType::kInt, "32", "The most tokens in an example.", 5, kMaxPuzzleLength},
    }),
    .load = LoadListops,
});

}  // namespace
}  // namespace ablate
