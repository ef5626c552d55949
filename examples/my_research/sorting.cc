// Sorting: some symbols, a separator, then the same symbols in ascending order.

#include <algorithm>

#include "tasks/synthetic/puzzle_task.h"

namespace ablate {
namespace {

absl::StatusOr<std::unique_ptr<Task>> Load(const Options& options, const TaskSetting& setting) {
  const int64_t symbols = options.Int("symbols");
  const auto draw = [symbols, architecture = setting.architecture](Random& random, int64_t size) {
    const Tokens given = DrawSymbols(random, size, symbols);
    Tokens sorted = given;
    std::ranges::sort(sorted);
    return AnswerPuzzle(given, sorted, given, architecture);
  };
  return MakePuzzleTask({.vocabulary = kFirstSymbol + symbols,
                         .floor_rule = "copying the input",
                         .draw = draw,
                         .longest = [](int64_t size) { return std::pair(size, size); },
                         .sized = true},
                        options, setting.architecture);
}

const bool kRegistered = RegisterTaskKind({
    .name = "sorting",
    .summary = "Put symbols in order.",
    .options = SizedPuzzleOptions(
        {{"symbols", OptionType::kInt, "16", "The size of the alphabet.", 2, kMaxSymbols}}),
    .load = Load,
});

}  // namespace
}  // namespace ablate
