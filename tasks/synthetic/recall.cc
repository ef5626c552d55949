// Multi-query associative recall (Arora et al. 2023). Pairs of a key and a value, new in each
// example; then each key once more among blanks, where its value is due. No value is shown twice.

#include "absl/strings/str_cat.h"
#include "tasks/common/sampling.h"
#include "tasks/synthetic/puzzle_task.h"

namespace ablate {
namespace {

// Keys come from the lower half of the vocabulary, after the blank, and values from the upper.
Puzzle DrawRecall(Random& random, int64_t vocabulary, int64_t pairs, int64_t length) {
  const auto half = static_cast<int32_t>(vocabulary / 2);
  const int64_t queries = length - 2 * pairs;
  const Tokens keys = DrawDistinct(random, pairs, half - 1);
  const Tokens values = DrawDistinct(random, pairs, vocabulary - half);
  const Tokens places = DrawDistinct(random, pairs, queries);
  TokenExample example{.input = Tokens(queries, kBlankToken),
                       .targets = Tokens(queries, kUnscored)};
  for (int64_t i = 0; i < pairs; ++i) {
    example.source.push_back(example.input[places[i]] = 1 + keys[i]);
    example.source.push_back(example.targets[places[i]] = half + values[i]);
  }
  return {std::move(example), Tokens(pairs, half + values[0])};
}

absl::StatusOr<std::unique_ptr<Task>> LoadRecall(const Options& options,
                                                 const TaskSetting& setting) {
  const int64_t vocabulary = options.Int("vocabulary");
  const int64_t pairs = options.Int("pairs");
  const int64_t length = options.Int("length");
  if (length < 3 * pairs || vocabulary < 2 * pairs + 2) {
    return options.Error("pairs",
                         absl::StrCat(pairs, " pairs need a length of at least ", 3 * pairs,
                                      " and a vocabulary of at least ", 2 * pairs + 2));
  }
  return MakePuzzleTask(
      {.vocabulary = vocabulary,
       .floor_rule = "any value in the context",
       .draw = [=](Random& random,
                   int64_t) { return DrawRecall(random, vocabulary, pairs, length); },
       .longest = [=](int64_t) { return std::pair(2 * pairs, length - 2 * pairs); },
       .solved_at = 0.9},
      options, setting.architecture);
}

const bool kRegistered = RegisterTaskKind({
    .name = "recall",
    .summary = "Give the value that followed each key earlier in the sequence.",
    .options = PuzzleOptions({
        {"vocabulary", OptionType::kInt, "32", "Tokens: half keys, half values.", 4, kMaxSymbols},
        {"pairs", OptionType::kInt, "4", "Pairs in an example, each queried once.", 1,
         kMaxPuzzleLength},
        {"length", OptionType::kInt, "16", "Tokens in an example.", 3, kMaxPuzzleLength},
    }),
    .load = LoadRecall,
});

}  // namespace
}  // namespace ablate
