// Decimal addition (Kazemnejad et al. 2023): two numbers with a blank between them, a separator,
// then their sum. Every pair of digit counts is equally likely. The sum always has one digit more
// than the longer number, so that its length gives nothing away.

#include <algorithm>

#include "tasks/synthetic/puzzle_task.h"

namespace ablate {
namespace {

// Least significant digit first, with no leading zero.
Tokens DrawNumber(Random& random, int64_t digits) {
  Tokens number = DrawSymbols(random, digits, 10);
  if (digits > 1) number.back() = DrawSymbols(random, 1, 9)[0] + 1;
  return number;
}

Tokens Sum(const Tokens& longer, const Tokens& shorter) {
  Tokens sum;
  int32_t carry = 0;
  for (size_t i = 0; i < longer.size(); ++i) {
    carry += longer[i] - kFirstSymbol + (i < shorter.size() ? shorter[i] - kFirstSymbol : 0);
    sum.push_back(kFirstSymbol + carry % 10);
    carry /= 10;
  }
  sum.push_back(kFirstSymbol + carry);
  return sum;
}

Puzzle DrawAddition(Random& random, int64_t digits, bool low_first, Architecture architecture) {
  // Of the 2 digits - 1 pairs of counts whose greater is `digits`.
  const int64_t pair = random.Below(2 * digits - 1);
  Tokens first = DrawNumber(random, digits);
  Tokens second = DrawNumber(random, pair % digits + 1);
  Tokens sum = Sum(first, second);
  Tokens guesses = Sum(first, {});
  if (pair >= digits) std::swap(first, second);
  if (!low_first) {
    for (Tokens* number : {&first, &second, &sum, &guesses}) std::ranges::reverse(*number);
  }
  first.push_back(kBlankToken);
  first.insert(first.end(), second.begin(), second.end());
  return AnswerPuzzle(std::move(first), std::move(sum), std::move(guesses), architecture);
}

absl::StatusOr<std::unique_ptr<Task>> LoadAddition(const Options& options,
                                                   const TaskSetting& setting) {
  const auto draw = [low_first = options.Text("order") == "low_first",
                     architecture = setting.architecture](Random& random, int64_t digits) {
    return DrawAddition(random, digits, low_first, architecture);
  };
  return MakePuzzleTask(
      {.vocabulary = kFirstSymbol + 10,
       .floor_rule = "the longer number",
       .draw = draw,
       .longest = [](int64_t digits) { return std::pair(2 * digits + 1, digits + 1); },
       .sized = true,
       .size_draws = 2,
       .all_or_nothing = true},
      options, setting.architecture);
}

const bool kRegistered = RegisterTaskKind({
    .name = "addition",
    .summary = "Add two decimal numbers, with more digits than seen in training.",
    .options = SizedPuzzleOptions({{.name = "order",
                                    .type = OptionType::kText,
                                    .fallback = "low_first",
                                    .doc = "Which digit of each number is written first.",
                                    .choices = "low_first|high_first"}}),
    .load = LoadAddition,
});

}  // namespace
}  // namespace ablate
