// Masked language modelling (Devlin et al. 2019). Of the tokens to predict, 80% are masked, 10%
// are replaced by a random token and 10% stay.

#include <algorithm>
#include <cmath>

#include "tasks/common/sampling.h"
#include "tasks/text/window_task.h"

namespace ablate {
namespace {

TokenExample Mask(const Tokens& window, double noise, Random& random, const Tokenizer& tokenizer) {
  const int64_t size = std::ssize(window);
  const auto count = std::max<int64_t>(1, std::llround(noise * static_cast<double>(size)));
  TokenExample example{.input = window, .targets = Tokens(size, kUnscored)};
  for (const int32_t place : DrawDistinct(random, count, size)) {
    example.targets[place] = window[place];
    const double chance = random.Uniform();
    if (chance < 0.8) {
      example.input[place] = kFirstMaskToken;
    } else if (chance < 0.9 && tokenizer.size() > tokenizer.reserved()) {
      const int64_t pick = random.Below(tokenizer.size() - tokenizer.reserved());
      example.input[place] = tokenizer.reserved() + static_cast<int32_t>(pick);
    }
  }
  return example;
}

absl::StatusOr<std::unique_ptr<Task>> LoadMaskedLm(const Options& options,
                                                   const TaskSetting& setting) {
  if (setting.architecture != Architecture::kEncoder) {
    return options.values().Error(
        "masked_lm predicts a token in place from both sides, which needs `model: {architecture: "
        "encoder}`; span_corruption is its form for the other architectures");
  }
  const auto make = [noise = options.Real("noise")](const Tokens& window, Random& random,
                                                    const Tokenizer& tokenizer) {
    return Mask(window, noise, random, tokenizer);
  };
  return LoadWindowTask({.tokens = options.Int("length"), .make = make}, options, setting);
}

const bool kRegistered = RegisterTaskKind({
    .name = "masked_lm",
    .summary = "Restore the masked tokens of a text.",
    .options = WindowOptions(
        {{"noise", OptionType::kReal, "0.15", "Share of the tokens to predict.", 0.01, 0.9}}),
    .load = LoadMaskedLm,
});

}  // namespace
}  // namespace ablate
