#ifndef HARNESS_TASK_TASK_H_
#define HARNESS_TASK_TASK_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/note.h"
#include "base/random.h"
#include "harness/task/batch.h"
#include "harness/task/predictor.h"

namespace ablate {

enum class Split : uint8_t { kValidation, kTest };

// What a simple rule scores on the test split, in the main metric.
struct Floor {
  double score = 0;
  std::string rule;  // "majority class"
};

struct TaskInfo {
  TaskShape shape;
  std::string metric;  // the main one: "loss", "accuracy", "bleu"
  bool higher_is_better = false;
  Floor floor;
  std::optional<double> solved_at;  // for all-or-nothing tasks, the score that counts as solved
  int64_t training_length = 0;      // the longest padded input or source in training
  bool has_validation = true;       // without it, nothing can be tuned
  std::string data_hash;            // of the content read, not of its path; empty if generated
  std::vector<Note> notes;
  std::optional<int64_t> training_examples;  // if there are only so many
  int64_t trained_up_to = 0;  // in the units of Scores::by_length, if that goes beyond training

  // Whether a seed tends either to find the rule or to miss it, so that scores have two peaks.
  // Verdicts then need an exact test too. `solved_at` implies it.
  bool all_or_nothing = false;

  std::optional<int64_t> training_tokens;  // of running text, roughly
};

struct Scores {
  std::map<std::string, double> metrics;  // the main one among them
  std::map<int64_t, double> by_length;    // the main metric, for tasks that test lengths
};

// A task's tokenizer, as transformers' AutoTokenizer loads it.
struct TokenizerFiles {
  std::map<std::string, std::string> files;                                // name -> bytes
  std::string why_none = "this task has no text, so it has no tokenizer";  // if `files` is empty
  std::optional<int32_t> end_token;        // ends an answer or a document
  std::optional<int32_t> separator_token;  // follows a prompt, and starts a decoder's input
};

// A prompt as the model reads it. A model with one stack reads the source and then the input.
struct Prompt {
  std::vector<int32_t> source;
  std::vector<int32_t> input;
  std::optional<int32_t> end_token;
  bool runs_on = false;  // it starts a text of any length, and is no question with an answer
  int64_t unknown_tokens = 0;
};

// Data, a loss and metrics. Everything is a pure function of the options and the arguments.
class Task {
 public:
  virtual ~Task() = default;

  virtual const TaskInfo& info() const = 0;

  // The batch of step `step`, from 0. `random` is the same stream at every step of a run.
  virtual Batch TrainingBatch(Random random, int64_t step, int64_t rows) const = 0;

  // A small fixed sample of the validation split (of the test split if there is none), whose loss
  // draws the learning curve. Cheap beside Evaluate.
  virtual std::vector<Batch> CurveBatches() const = 0;

  // Held-out examples are the same for every seed.
  virtual Scores Evaluate(Split split, Predictor& model) const = 0;

  virtual TokenizerFiles ExportTokenizer() const { return {}; }

  // For `ablate sample`. By default, text is token ids with spaces between.
  virtual absl::StatusOr<Prompt> EncodePrompt(std::string_view text) const;
  virtual std::string DecodeTokens(std::span<const int32_t> tokens) const;
};

}  // namespace ablate

#endif  // HARNESS_TASK_TASK_H_
