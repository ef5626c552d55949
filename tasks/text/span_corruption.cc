// Span corruption (Raffel et al. 2020). Each dropped span leaves a sentinel of its own in the
// source; the target lists each sentinel and its span, then the end token. As in T5, kept and
// dropped spans alternate from a kept one to a dropped one, so every example has the same size.

#include <algorithm>
#include <cmath>

#include "tasks/common/sampling.h"
#include "tasks/text/window_task.h"

namespace ablate {
namespace {

// `parts` positive numbers with this total, every such list being equally likely.
Tokens RandomParts(Random& random, int64_t total, int64_t parts) {
  Tokens sizes = DrawDistinct(random, parts - 1, total - 1);
  std::ranges::sort(sizes);
  sizes.push_back(static_cast<int32_t>(total - 1));
  for (int64_t i = parts - 1; i > 0; --i) sizes[i] -= sizes[i - 1];
  ++sizes[0];
  return sizes;
}

struct Corruption {
  double noise;
  double mean_span;

  int64_t Dropped(int64_t size) const {
    return std::clamp<int64_t>(std::llround(noise * static_cast<double>(size)), 1, size - 1);
  }
  int64_t Spans(int64_t size) const {
    return std::clamp<int64_t>(std::llround(static_cast<double>(Dropped(size)) / mean_span), 1,
                               size - Dropped(size));
  }

  TokenExample operator()(const Tokens& window, Random& random, const Tokenizer&) const {
    const int64_t size = std::ssize(window);
    const Tokens kept = RandomParts(random, size - Dropped(size), Spans(size));
    const Tokens dropped = RandomParts(random, Dropped(size), Spans(size));
    Tokens source;
    Tokens answer;
    auto next = window.begin();
    for (int32_t span = 0; span < std::ssize(kept); ++span) {
      source.insert(source.end(), next, next + kept[span]);
      next += kept[span];
      source.push_back(kFirstMaskToken + span);
      answer.push_back(kFirstMaskToken + span);
      answer.insert(answer.end(), next, next + dropped[span]);
      next += dropped[span];
    }
    answer.push_back(kEndToken);
    return PromptAndAnswer(std::move(source), std::move(answer));
  }
};

absl::StatusOr<std::unique_ptr<Task>> LoadSpanCorruption(const Options& options,
                                                         const TaskSetting& setting) {
  if (setting.architecture == Architecture::kEncoder) {
    return options.values().Error(
        "span_corruption writes its answer token by token, which an encoder cannot; use masked_lm");
  }
  const Corruption corruption{options.Real("noise"), options.Real("mean_span")};
  const int64_t length = options.Int("length");
  return LoadWindowTask(
      {.tokens = length,
       .reserved = kFirstMaskToken + static_cast<int32_t>(corruption.Spans(length)),
       .make = corruption},
      options, setting);
}

const bool kRegistered = RegisterTaskKind({
    .name = "span_corruption",
    .summary = "Write out the spans that were dropped from a text, as T5 pre-trains.",
    .options = WindowOptions({
        {"noise", OptionType::kReal, "0.15", "Share of the tokens to drop.", 0.01, 0.9},
        {"mean_span", OptionType::kReal, "3", "Mean tokens in a dropped span.", 1},
    }),
    .load = LoadSpanCorruption,
});

}  // namespace
}  // namespace ablate
