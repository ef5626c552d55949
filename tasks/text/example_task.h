#ifndef TASKS_TEXT_EXAMPLE_TASK_H_
#define TASKS_TEXT_EXAMPLE_TASK_H_

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tasks/data/examples.h"
#include "tasks/text/text_task.h"

namespace ablate {

// What a task on examples starts from.
struct TokenizedSplits {
  ExampleSplits texts;
  std::shared_ptr<const Tokenizer> tokenizer;
  bool old_rules = false;  // see TaskSetting
};

// `own`, and the options that LoadTokenizedSplits and ExampleTask read. `held_out` is that option's
// default.
std::vector<OptionSpec> ExampleOptions(std::vector<OptionSpec> own, std::string_view held_out);

absl::StatusOr<TokenizedSplits> LoadTokenizedSplits(const ExampleColumns& columns,
                                                    const Options& options,
                                                    const TaskSetting& setting);

// What a task makes of one example.
struct EncodedExample {
  std::vector<TokenExample> rows;  // one for each answer
  bool text_cut = false;
  bool target_cut = false;
};

// A task on a finite set of examples, which it visits in a new order each epoch. A large training
// split stays mapped as text, and is tokenized as it is drawn.
class ExampleTask : public TextTask {
 public:
  Batch TrainingBatch(Random random, int64_t step, int64_t rows) const final;
  std::vector<Batch> CurveBatches() const final;

 protected:
  // Over the rows of a split.
  struct Tally {
    int64_t texts_cut = 0;
    int64_t targets_cut = 0;
    int64_t longest = 0;
    int64_t longest_target = 0;
    int64_t input_tokens = 0;
  };

  ExampleTask(const TokenizedSplits& splits, const Options& options, Batcher batcher);

  static DataPart PartOf(Split split) {
    return split == Split::kTest ? kTestPart : kValidationPart;
  }

  virtual EncodedExample Encode(const TextExample& example) const = 0;

  // Fills `examples_` and `tallies_`, and notes cuts and unknown tokens. `recipe` has all the
  // options on which Encode depends.
  absl::Status EncodeSplits(const Options& options, std::string_view recipe);

  // Its texts with separators between them, in at most `most` tokens. The longest is cut first. A
  // chat loses its oldest turns, and then the middle of its last.
  Tokens EncodeTexts(const TextExample& example, int64_t most, bool& cut) const;

  // Call after EncodeSplits. In decoding, a sequence may grow to `longest_decoded`.
  void FitLengths(int64_t longest_decoded = 0);

  // All of a small training split, or an even sample of a large one.
  std::vector<int64_t> TrainingSample() const;

  ExampleSplits texts_;
  std::array<std::vector<TokenExample>, 3> examples_;  // by DataPart; of train, TrainingSample's
  std::array<Tally, 3> tallies_;                       // of whole splits
  Batcher testing_;
  bool old_rules_;

 private:
  void Count(const EncodedExample& encoded, Tally& tally) const;
  absl::StatusOr<Tally> CountTraining(std::string_view recipe) const;
  absl::Status CheckCutTexts(size_t texts, size_t sources, const Options& options);
  void NoteCuts(int64_t Tally::* cuts, std::string_view what, std::string_view option);

  Batcher training_;
};

}  // namespace ablate

#endif  // TASKS_TEXT_EXAMPLE_TASK_H_
