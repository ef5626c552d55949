// Selective copying (Gu and Dao 2023, as in Poli et al. 2024). A few symbols lie scattered among
// blanks; after a separator come blanks at which they are due in order.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "tasks/common/sampling.h"
#include "tasks/synthetic/puzzle_task.h"

namespace ablate {
namespace {

Puzzle DrawSelectiveCopy(Random& random, int64_t symbols, int64_t copied, int64_t field) {
  const Tokens answer = DrawSymbols(random, copied, symbols);
  Tokens places = DrawDistinct(random, copied, field);
  std::ranges::sort(places);
  TokenExample example{
      .source = Tokens(field, kBlankToken), .input = {kSeparatorToken}, .targets = {kUnscored}};
  for (int64_t i = 0; i < copied; ++i) {
    example.source[places[i]] = answer[i];
    example.input.push_back(kBlankToken);
    example.targets.push_back(answer[i]);
  }
  return {std::move(example), Tokens(copied, CommonestToken(answer))};
}

absl::StatusOr<std::unique_ptr<Task>> LoadSelectiveCopy(const Options& options,
                                                        const TaskSetting& setting) {
  const int64_t symbols = options.Int("symbols");
  const int64_t copied = options.Int("copied");
  const int64_t field = options.Int("length") - copied - 1;
  if (field < copied) {
    return options.Error(
        "copied",
        absl::StrCat("copying ", copied, " symbols needs a length of at least ", 2 * copied + 1));
  }
  return MakePuzzleTask(
      {.vocabulary = kFirstSymbol + symbols,
       .floor_rule = "the commonest symbol in the prompt",
       .draw = [=](Random& random,
                   int64_t) { return DrawSelectiveCopy(random, symbols, copied, field); },
       .longest = [=](int64_t) { return std::pair(field, copied + 1); },
       .all_or_nothing = true},
      options, setting.architecture);
}

const bool kRegistered = RegisterTaskKind({
    .name = "selective_copy",
    .summary = "Repeat in order the symbols that lie scattered among blanks.",
    .options = PuzzleOptions({
        {"symbols", OptionType::kInt, "16", "Size of the alphabet.", 2, kMaxSymbols},
        {"copied", OptionType::kInt, "6", "Symbols to copy.", 1, kMaxPuzzleLength},
        {"length", OptionType::kInt, "32", "Tokens in an example.", 3, kMaxPuzzleLength},
    }),
    .load = LoadSelectiveCopy,
});

}  // namespace
}  // namespace ablate
