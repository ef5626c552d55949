#ifndef TASKS_SYNTHETIC_PUZZLE_TASK_H_
#define TASKS_SYNTHETIC_PUZZLE_TASK_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/random.h"
#include "harness/task/registry.h"
#include "tasks/common/batcher.h"

namespace ablate {

// Synthetic vocabularies: a blank, kSeparatorToken, then the task's own symbols.
inline constexpr int32_t kBlankToken = 0;
inline constexpr int32_t kFirstSymbol = 2;

// The longest sequence and the largest alphabet that options may ask for.
inline constexpr double kMaxPuzzleLength = 1 << 14;
inline constexpr double kMaxSymbols = 1 << 20;
inline constexpr double kLongestPuzzle = kMaxPuzzleLength;  // their first names, which stay valid
inline constexpr double kMostSymbols = kMaxSymbols;

struct Puzzle {
  TokenExample example;
  Tokens guesses;  // what the floor's rule answers, at the scored positions
};

// A generator of examples. `size` counts symbols or digits; a family that is not `sized` ignores
// it.
struct PuzzleFamily {
  int64_t vocabulary = 0;
  std::string floor_rule;
  std::function<Puzzle(Random& random, int64_t size)> draw;
  std::function<std::pair<int64_t, int64_t>(int64_t size)> longest;  // source, input

  bool sized = false;  // trains to option `length`, and is scored from there to `test_length`
  int size_draws = 1;  // a training size is the greatest of so many uniform draws
  std::optional<double> solved_at;
  bool all_or_nothing = false;  // as in TaskInfo
};

// `own`, and the options that MakePuzzleTask reads.
std::vector<OptionSpec> PuzzleOptions(std::vector<OptionSpec> own);
std::vector<OptionSpec> SizedPuzzleOptions(std::vector<OptionSpec> own);

// The task of solving the family's puzzles. A hash of each prompt gives it to one split for good.
absl::StatusOr<std::unique_ptr<Task>> MakePuzzleTask(PuzzleFamily family, const Options& options,
                                                     Architecture architecture);

// The puzzle whose `answer` follows `prompt` and a separator. An encoder would see the answer in
// its input, so it gets separators alone.
Puzzle AnswerPuzzle(Tokens prompt, Tokens answer, Tokens guesses, Architecture architecture);

// `count` symbols from an alphabet of `symbols`.
Tokens DrawSymbols(Random& random, int64_t count, int64_t symbols);

}  // namespace ablate

#endif  // TASKS_SYNTHETIC_PUZZLE_TASK_H_
