#include "harness/cli/sampling.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "absl/strings/str_cat.h"
#include "base/process/signals.h"
#include "harness/tensor/arena.h"
#include "harness/training/decoding.h"

namespace ablate {
namespace {

using Ids = std::vector<int32_t>;

// With probability softmax(scores / temperature), among the top k.
int32_t DrawToken(std::span<const float> scores, Sampling& sampling) {
  Ids ids(scores.size());
  std::iota(ids.begin(), ids.end(), 0);
  const int64_t kept = sampling.temperature == 0 ? 1
                       : sampling.top_k > 0      ? std::min(sampling.top_k, std::ssize(ids))
                                                 : std::ssize(ids);
  std::ranges::partial_sort(ids, ids.begin() + kept, {},
                            [&](int32_t id) { return std::pair(-scores[id], id); });
  if (kept == 1) return ids.front();
  std::vector<double> sums;
  for (const int32_t id : std::span(ids).first(kept)) {
    sums.push_back((sums.empty() ? 0 : sums.back()) +
                   std::exp((scores[id] - scores[ids.front()]) / sampling.temperature));
  }
  return ids[std::ranges::lower_bound(sums, sampling.random.Uniform() * sums.back()) -
             sums.begin()];
}

// Adds to `drawn` until the context is full. False if the text ends first.
bool FillContext(const Model& model, Prompt prompt, int64_t context, Sampling& sampling,
                 Ids& drawn) {
  if (model.config().architecture == Architecture::kDecoder) {
    prompt.input.insert(prompt.input.begin(), prompt.source.begin(), prompt.source.end());
  }
  const Sequences source = {
      std::ssize(prompt.source), {static_cast<int32_t>(prompt.source.size())}, prompt.source};
  Arena arena;
  const Pass pass(arena, {});
  model.parameters().Bind();
  StepwiseDecoder decoder(model, source);
  Ids next = prompt.input;
  for (int64_t read = std::ssize(next); read <= context; ++read) {
    if (std::ssize(drawn) == sampling.tokens || Interrupted()) return false;
    next = {DrawToken(decoder.Feed(1, next).values(), sampling)};
    if (next.front() == prompt.end_token) return false;
    drawn.push_back(next.front());
  }
  return true;
}

}  // namespace

absl::StatusOr<Ids> ContinuePrompt(const Model& model, const Prompt& prompt, int64_t context,
                                   Sampling sampling) {
  const bool has_encoder = model.config().architecture == Architecture::kEncoderDecoder;
  Ids drawn;
  if (!prompt.runs_on) {
    if (has_encoder && prompt.source.empty()) {
      return absl::InvalidArgumentError("an encoder_decoder is sampled only on a task with text");
    }
    const int64_t length = has_encoder ? std::ssize(prompt.source)
                                       : std::ssize(prompt.source) + std::ssize(prompt.input);
    if (length > context) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the prompt makes ", length, " tokens, and this model reads at most ", context));
    }
    FillContext(model, prompt, context, sampling, drawn);
    return drawn;
  }
  // An encoder reads what lies before the last token, as the first half of a window in training.
  for (bool goes_on = true; goes_on;) {
    Ids text = prompt.input;
    text.insert(text.end(), drawn.begin(), drawn.end());
    const int64_t most = has_encoder || drawn.empty() ? context : 1 + 3 * (context - 1) / 4;
    Prompt window = {.input = {text.end() - std::min(most, std::ssize(text)), text.end()},
                     .end_token = prompt.end_token};
    if (has_encoder) {
      window.source = std::exchange(window.input, {text.back()});
      if (window.source.size() > 1) window.source.pop_back();
    }
    goes_on = FillContext(model, window, context, sampling, drawn);
  }
  return drawn;
}

}  // namespace ablate
