#include "tasks/common/batcher.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/log/check.h"

namespace ablate {
namespace {

constexpr int64_t kHeldOutBatchTokens = 2048;
constexpr int64_t kHeldOutBatchRows = 64;
constexpr int64_t kSampleTokens = 4096;

int64_t PaddedLength(int64_t length, int64_t longest) {
  CHECK_LE(length, longest);
  const auto power = static_cast<int64_t>(std::bit_ceil<uint64_t>(length));
  return std::min(longest, power > 8 && length <= power / 4 * 3 ? power / 4 * 3 : power);
}

Sequences PadRows(const std::vector<Tokens>& rows, int64_t longest) {
  Sequences padded;
  for (const Tokens& row : rows) padded.lengths.push_back(static_cast<int32_t>(row.size()));
  padded.length = PaddedLength(std::ranges::max(padded.lengths), longest);
  padded.tokens.resize(rows.size() * padded.length);
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    std::ranges::copy(rows[i], padded.tokens.begin() + i * padded.length);
  }
  return padded;
}

// Visits batches of examples of like length, each with the places of its rows in `examples`.
void ForEachBatch(const Batcher& batcher, std::span<const TokenExample> examples,
                  absl::FunctionRef<void(Batch, std::span<const size_t>)> visit) {
  std::vector<std::pair<int64_t, size_t>> longest_first;
  longest_first.reserve(examples.size());
  for (size_t i = 0; i < examples.size(); ++i) {
    longest_first.emplace_back(-batcher.LengthOf(examples[i]), i);
  }
  std::ranges::sort(longest_first);
  for (size_t next = 0; next < examples.size();) {
    const int64_t length = PaddedLength(-longest_first[next].first, batcher.longest);
    const int64_t rows = std::clamp<int64_t>(kHeldOutBatchTokens / length, 1, kHeldOutBatchRows);
    std::vector<size_t> places;
    std::vector<TokenExample> chosen;
    for (; next < examples.size() && std::ssize(places) < rows; ++next) {
      places.push_back(longest_first[next].second);
      chosen.push_back(examples[places.back()]);
    }
    visit(batcher.Pack(chosen), places);
  }
}

}  // namespace

TokenExample PromptAndAnswer(Tokens prompt, Tokens answer) {
  Tokens input(answer.size(), kSeparatorToken);
  std::copy(answer.begin(), answer.end() - 1, input.begin() + 1);
  return {.source = std::move(prompt), .input = std::move(input), .targets = std::move(answer)};
}

OutcomeTally OutcomeTally::Of(std::span<const ExampleOutcome> outcomes) {
  OutcomeTally tally;
  for (const ExampleOutcome& outcome : outcomes) tally.Add(outcome);
  return tally;
}

void OutcomeTally::Add(const ExampleOutcome& outcome) {
  loss += outcome.loss;
  correct += static_cast<double>(outcome.correct);
  scored += static_cast<double>(outcome.choices.size());
  perfect += outcome.correct == std::ssize(outcome.choices) ? 1 : 0;
  examples += 1;
}

int64_t Batcher::LengthOf(int64_t source, int64_t input) const {
  return architecture == Architecture::kEncoderDecoder ? std::max(source, input) : source + input;
}

int64_t Batcher::LengthOf(const TokenExample& example) const {
  return LengthOf(std::ssize(example.source), std::ssize(example.input));
}

Batch Batcher::Pack(std::span<const TokenExample> examples) const {
  const bool two_stacks = architecture == Architecture::kEncoderDecoder;
  std::vector<Tokens> sources;
  std::vector<Tokens> inputs(examples.size());
  for (size_t i = 0; i < examples.size(); ++i) {
    (two_stacks ? sources.emplace_back() : inputs[i]) = examples[i].source;
    inputs[i].insert(inputs[i].end(), examples[i].input.begin(), examples[i].input.end());
  }
  Batch batch{.input = PadRows(inputs, longest)};
  if (two_stacks) batch.source = PadRows(sources, longest);

  const bool per_token = prediction == Prediction::kTokens;
  const int64_t stride = per_token ? batch.input.length : 1;
  batch.targets.assign(examples.size() * stride, kUnscored);
  for (int64_t i = 0; i < std::ssize(examples); ++i) {
    const int64_t skipped = per_token && !two_stacks ? std::ssize(examples[i].source) : 0;
    std::ranges::copy(examples[i].targets, batch.targets.begin() + i * stride + skipped);
  }
  return batch;
}

std::vector<Batch> Batcher::PackSample(std::span<const TokenExample> examples) const {
  int64_t tokens = 0;
  for (const TokenExample& example : examples) tokens += LengthOf(example);
  const auto count =
      std::clamp<int64_t>(std::ssize(examples) * kSampleTokens / tokens, 1, std::ssize(examples));
  std::vector<TokenExample> sample(count);
  for (int64_t i = 0; i < count; ++i) sample[i] = examples[i * examples.size() / count];
  std::vector<Batch> batches;
  ForEachBatch(*this, sample, [&](Batch batch, std::span<const size_t> /*places*/) {
    batches.push_back(std::move(batch));
  });
  return batches;
}

std::vector<ExampleOutcome> Batcher::Predict(Predictor& model,
                                             std::span<const TokenExample> examples) const {
  std::vector<ExampleOutcome> outcomes(examples.size());
  ForEachBatch(*this, examples, [&](const Batch& batch, std::span<const size_t> places) {
    const Predictions predictions = model.Predict(batch);
    const size_t stride = batch.targets.size() / places.size();
    for (size_t i = 0; i < batch.targets.size(); ++i) {
      if (batch.targets[i] == kUnscored) continue;
      ExampleOutcome& outcome = outcomes[places[i / stride]];
      outcome.loss += predictions.losses[i];
      outcome.correct += predictions.choices[i] == batch.targets[i] ? 1 : 0;
      outcome.choices.push_back(predictions.choices[i]);
      outcome.losses.push_back(predictions.losses[i]);
    }
  });
  return outcomes;
}

std::vector<Tokens> Batcher::Generate(Predictor& model, std::span<const TokenExample> prompts,
                                      int64_t most_tokens) const {
  std::vector<Tokens> outputs(prompts.size());
  ForEachBatch(*this, prompts, [&](const Batch& batch, std::span<const size_t> places) {
    std::vector<Tokens> rows = model.Generate(batch, most_tokens, kEndToken);
    for (size_t i = 0; i < places.size(); ++i) outputs[places[i]] = std::move(rows[i]);
  });
  return outputs;
}

}  // namespace ablate
