// Copying and reversing (Kazemnejad et al. 2023): some symbols, a separator, then the same symbols
// in the same or the opposite order.

#include <algorithm>

#include "tasks/common/sampling.h"
#include "tasks/synthetic/puzzle_task.h"

namespace ablate {
namespace {

template <bool kReversed>
absl::StatusOr<std::unique_ptr<Task>> LoadCopy(const Options& options, const TaskSetting& setting) {
  const int64_t symbols = options.Int("symbols");
  const auto draw = [symbols, architecture = setting.architecture](Random& random, int64_t size) {
    const Tokens prompt = DrawSymbols(random, size, symbols);
    Tokens answer = prompt;
    if (kReversed) std::ranges::reverse(answer);
    return AnswerPuzzle(prompt, answer, Tokens(size, CommonestToken(prompt)), architecture);
  };
  return MakePuzzleTask({.vocabulary = kFirstSymbol + symbols,
                         .floor_rule = "the commonest symbol in the prompt",
                         .draw = draw,
                         .longest = [](int64_t size) { return std::pair(size, size); },
                         .sized = true,
                         .all_or_nothing = true},
                        options, setting.architecture);
}

constexpr OptionSpec kSymbols = {"symbols", OptionType::kInt, "16", "Size of the alphabet.",
                                 2,         kMaxSymbols};

const bool kCopyRegistered = RegisterTaskKind({
    .name = "copy",
    .summary = "Repeat a string, at lengths beyond those seen in training.",
    .options = SizedPuzzleOptions({kSymbols}),
    .load = LoadCopy<false>,
});

const bool kReverseRegistered = RegisterTaskKind({
    .name = "reverse",
    .summary = "Write a string backwards, at lengths beyond those seen in training.",
    .options = SizedPuzzleOptions({kSymbols}),
    .load = LoadCopy<true>,
});

}  // namespace
}  // namespace ablate
