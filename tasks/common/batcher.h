#ifndef TASKS_COMMON_BATCHER_H_
#define TASKS_COMMON_BATCHER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "harness/task/batch.h"
#include "harness/task/predictor.h"
#include "tasks/common/tokens.h"

namespace ablate {

// One example for any architecture: a model with one stack reads the source and then the input.
struct TokenExample {
  Tokens source;
  Tokens input;
  Tokens targets;  // one for each input, kUnscored where none is due; or the one class
};

// The example that gives `answer` after `prompt` and a separator, each token given those before.
TokenExample PromptAndAnswer(Tokens prompt, Tokens answer);

// What a model made of an example, at its scored positions only.
struct ExampleOutcome {
  double loss = 0;  // summed
  int64_t correct = 0;
  Tokens choices;
  std::vector<float> losses;
};

// Sums over outcomes.
struct OutcomeTally {
  double loss = 0;
  double correct = 0;
  double scored = 0;
  double perfect = 0;  // examples without a mistake
  double examples = 0;

  static OutcomeTally Of(std::span<const ExampleOutcome> outcomes);
  void Add(const ExampleOutcome& outcome);

  double MeanLoss() const { return loss / scored; }
  double Accuracy() const { return correct / scored; }
  double ExactMatch() const { return perfect / examples; }
};

// Packs examples into batches, padded to one of a few lengths: 1, 2, 4, 8, 12, 16, 24, 32, 48...
struct Batcher {
  Architecture architecture = Architecture::kDecoder;
  Prediction prediction = Prediction::kTokens;
  int64_t longest = 0;  // no padding goes beyond it, nor may any example

  // The longest sequence that the model reads for a source and an input of these sizes.
  int64_t LengthOf(int64_t source, int64_t input) const;
  int64_t LengthOf(const TokenExample& example) const;

  Batch Pack(std::span<const TokenExample> examples) const;

  // A few thousand tokens' worth of `examples`, evenly chosen.
  std::vector<Batch> PackSample(std::span<const TokenExample> examples) const;

  // Both batch the examples by length, and answer in the order given.
  std::vector<ExampleOutcome> Predict(Predictor& model,
                                      std::span<const TokenExample> examples) const;
  std::vector<Tokens> Generate(Predictor& model, std::span<const TokenExample> prompts,
                               int64_t most_tokens) const;
};

}  // namespace ablate

#endif  // TASKS_COMMON_BATCHER_H_
