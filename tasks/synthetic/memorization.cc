// Memorization (Poli et al. 2024): one fixed map from keys to values. Each key is followed by a
// blank at which its value is due. The facts recur in held-out examples by design; the sequences of
// them do not. Keys of several tokens are our addition: their facts cannot lie in the embedding.

#include <cmath>

#include "tasks/common/sampling.h"
#include "tasks/synthetic/puzzle_task.h"

namespace ablate {
namespace {

struct Facts {
  int64_t symbols;
  int64_t key_length;
  int64_t asked;  // in an example
  Tokens values;  // by the key, read as a number in base `symbols`
  int32_t commonest;

  Puzzle operator()(Random& random, int64_t /*size*/) const {
    TokenExample example;
    for (int64_t fact = 0; fact < asked; ++fact) {
      int64_t key = 0;
      for (const int32_t token : DrawSymbols(random, key_length, symbols)) {
        key = key * symbols + token - kFirstSymbol;
        example.input.push_back(token);
        example.targets.push_back(kUnscored);
      }
      example.input.push_back(kBlankToken);
      example.targets.push_back(values[key]);
    }
    return {std::move(example), Tokens(asked, commonest)};
  }
};

absl::StatusOr<std::unique_ptr<Task>> LoadMemorization(const Options& options,
                                                       const TaskSetting& setting) {
  if (setting.architecture == Architecture::kEncoderDecoder) {
    return options.values().Error(
        "memorization has no context for an encoder_decoder to read; use a decoder or an encoder");
  }
  Facts facts{.symbols = options.Int("symbols"), .key_length = options.Int("key_length")};
  facts.asked = options.Int("length") / (facts.key_length + 1);
  if (facts.asked == 0) return options.Error("length", "length must exceed key_length");
  const double count = std::pow(facts.symbols, facts.key_length);
  if (count > kMaxSymbols) {
    return options.Error("key_length", "symbols to the power of key_length may be 2^20 at most");
  }
  Random random = Random(0).Fork("facts");
  facts.values = DrawSymbols(random, std::llround(count), options.Int("values"));
  for (int32_t& value : facts.values) value += static_cast<int32_t>(facts.symbols);
  facts.commonest = CommonestToken(facts.values);
  const int64_t length = facts.asked * (facts.key_length + 1);
  return MakePuzzleTask({.vocabulary = kFirstSymbol + facts.symbols + options.Int("values"),
                         .floor_rule = "the commonest value",
                         .draw = facts,
                         .longest = [=](int64_t) { return std::pair(int64_t{0}, length); }},
                        options, setting.architecture);
}

const bool kRegistered = RegisterTaskKind({
    .name = "memorization",
    .summary = "Learn a fixed table of facts by heart.",
    .options = PuzzleOptions({
        {"symbols", OptionType::kInt, "32", "Size of the keys' alphabet.", 2, kMaxSymbols},
        {"key_length", OptionType::kInt, "2", "Tokens in a key; every key has a value.", 1, 20},
        {"values", OptionType::kInt, "32", "Distinct values.", 2, kMaxSymbols},
        {"length", OptionType::kInt, "24", "The most tokens in an example.", 2, kMaxPuzzleLength},
    }),
    .load = LoadMemorization,
});

}  // namespace
}  // namespace ablate
