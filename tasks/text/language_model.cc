// Predicts each token from those before it. An encoder_decoder reads the first half of a window in
// its encoder and is scored on the second (a prefix language model).

#include "tasks/text/window_task.h"

namespace ablate {
namespace {

absl::StatusOr<std::unique_ptr<Task>> LoadLanguageModel(const Options& options,
                                                        const TaskSetting& setting) {
  if (setting.architecture == Architecture::kEncoder) {
    return options.values().Error(
        "an encoder would see the tokens that language_model asks for; use a decoder, or "
        "masked_lm");
  }
  const bool has_prefix = setting.architecture == Architecture::kEncoderDecoder;
  WindowRule rule{.tokens = options.Int("length") + 1, .overlap = 1, .scores_bytes = true};
  if (!options.Bool("special_tokens")) rule.reserved = 0;
  if (options.Has("test_length")) {
    rule.extra_test_tokens = options.Int("test_length") - options.Int("length");
    if (has_prefix || rule.extra_test_tokens < 0) {
      return options.Error("test_length",
                           "test_length needs a decoder, and must be at least length");
    }
  }
  rule.make = [has_prefix](const Tokens& window, Random&, const Tokenizer&) {
    const auto start = window.begin() + (has_prefix ? (std::ssize(window) - 1) / 2 : 0);
    return TokenExample{.source = {window.begin(), start},
                        .input = {start, window.end() - 1},
                        .targets = {start + 1, window.end()}};
  };
  return LoadWindowTask(std::move(rule), options, setting);
}

const bool kRegistered = RegisterTaskKind({
    .name = "language_model",
    .summary = "Predict the next token of a text.",
    .options = WindowOptions(
        {{"special_tokens", OptionType::kBool, "true",
          "Reserve ids for the unknown and for tasks that start from this."},
         {"test_length", OptionType::kInt, "",
          "Tokens in a held-out example. Those beyond `length`, if any, make the score.", 1,
          kMaxTextLength}}),
    .load = LoadLanguageModel,
});

}  // namespace
}  // namespace ablate
