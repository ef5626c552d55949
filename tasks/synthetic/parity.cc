// Parity (Kazemnejad et al. 2023): some bits, a separator, then their sum modulo 2.

#include <algorithm>

#include "tasks/synthetic/puzzle_task.h"

namespace ablate {
namespace {

absl::StatusOr<std::unique_ptr<Task>> LoadParity(const Options& options,
                                                 const TaskSetting& setting) {
  const auto draw = [architecture = setting.architecture](Random& random, int64_t size) {
    const Tokens bits = DrawSymbols(random, size, 2);
    const auto odd = static_cast<int32_t>(std::ranges::count(bits, kFirstSymbol + 1) % 2);
    return AnswerPuzzle(bits, {kFirstSymbol + odd}, {kFirstSymbol}, architecture);
  };
  return MakePuzzleTask({.vocabulary = kFirstSymbol + 2,
                         .floor_rule = "always even",
                         .draw = draw,
                         .longest = [](int64_t size) { return std::pair(size, int64_t{1}); },
                         .sized = true,
                         .all_or_nothing = true},
                        options, setting.architecture);
}

const bool kRegistered = RegisterTaskKind({
    .name = "parity",
    .summary = "Say whether a string has an odd number of ones, beyond the training length.",
    .options = SizedPuzzleOptions({}),
    .load = LoadParity,
});

}  // namespace
}  // namespace ablate
