#include "harness/training/decoding.h"

#include <algorithm>

#include "absl/log/check.h"
#include "harness/ops/indexing.h"
#include "harness/ops/layout.h"

namespace ablate {

StepwiseDecoder::StepwiseDecoder(const Model& model, const Sequences& source) : model_(model) {
  CHECK(model.config().architecture != Architecture::kEncoder) << "an encoder cannot decode";
  if (model.config().architecture == Architecture::kEncoderDecoder) {
    Context context;
    encoded_ = model.Encode(source, context);
  }
}

Tensor StepwiseDecoder::Feed(int64_t rows, const std::vector<int32_t>& tokens) {
  const int64_t count = std::ssize(tokens) / rows;
  fed_.resize(rows);
  Context context;
  if (model_.decodes_stepwise()) {
    context.decoding = &state_;
    context.offset = std::ssize(fed_[0]);
  }
  Sequences input = {.length = std::ssize(fed_[0]) + count - context.offset};
  input.lengths.assign(rows, input.length);
  for (auto next = tokens.begin(); std::vector<int32_t>& row : fed_) {
    row.insert(row.end(), next, next + count);
    next += count;
    input.tokens.insert(input.tokens.end(), row.begin() + context.offset, row.end());
  }
  const Tensor h = model_.Decode(input, encoded_ ? &*encoded_ : nullptr, context).values;
  return model_.readout().Scores(Slice(h, 1, input.length - 1, 1).Reshaped({rows, h.dim(2)}));
}

// Rows advance together from the shortest prompt's end; a longer prompt is fed its own tokens.
std::vector<std::vector<int32_t>> DecodeGreedily(NextTokens feed, int64_t max_length,
                                                 const Sequences& prompts, int64_t most_tokens,
                                                 int32_t end_token) {
  const int64_t rows = prompts.rows();
  int64_t position = std::ranges::min(prompts.lengths);
  std::vector<int32_t> next;
  for (int64_t row = 0; row < rows; ++row) {
    const auto start = prompts.tokens.begin() + row * prompts.length;
    next.insert(next.end(), start, start + position);
  }

  std::vector<std::vector<int32_t>> outputs(rows);
  std::vector<bool> ended(rows, most_tokens == 0);
  for (; position <= max_length && std::count(ended.begin(), ended.end(), false) > 0; ++position) {
    next = feed(next);
    for (int64_t row = 0; row < rows; ++row) {
      if (position < prompts.lengths[row]) {
        next[row] = prompts.tokens[row * prompts.length + position];
      } else if (!ended[row]) {
        if (next[row] != end_token) outputs[row].push_back(next[row]);
        ended[row] = next[row] == end_token || std::ssize(outputs[row]) == most_tokens;
      }
    }
  }
  return outputs;
}

std::vector<std::vector<int32_t>> DecodeGreedily(const Model& model, const Batch& prompts,
                                                 int64_t most_tokens, int32_t end_token) {
  StepwiseDecoder decoder(model, prompts.source);
  const auto feed = [&](const std::vector<int32_t>& tokens) {
    const Indices best = ArgMax(decoder.Feed(prompts.rows(), tokens));
    return std::vector<int32_t>(best.values().begin(), best.values().end());
  };
  return DecodeGreedily(feed, model.task().max_length, prompts.input, most_tokens, end_token);
}

}  // namespace ablate
