#ifndef TASKS_TEXT_EXAMPLE_TASK_H_
#define TASKS_TEXT_EXAMPLE_TASK_H_

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "tasks/data/examples.h"
#include "tasks/text/text_task.h"

namespace ablate {

// What a task on examples starts from.
struct TokenizedSplits {
  ExampleSplits texts;
  std::shared_ptr<const Tokenizer> tokenizer;
};

// `own`, and the options that LoadTokenizedSplits and ExampleTask read. `held_out` is that option's
// default.
std::vector<OptionSpec> ExampleOptions(std::vector<OptionSpec> own, std::string_view held_out);

absl::StatusOr<TokenizedSplits> LoadTokenizedSplits(const ExampleColumns& columns,
                                                    const Options& options,
                                                    const TaskSetting& setting);

using AnswerCount = std::pair<int64_t, std::string_view>;

// Each distinct answer with its count, rarest first.
std::vector<AnswerCount> CountAnswers(const std::vector<TextExample>& examples);

// A task on a finite set of examples, which it visits in a new order each epoch.
class ExampleTask : public TextTask {
 public:
  Batch TrainingBatch(Random random, int64_t step, int64_t rows) const final;
  std::vector<Batch> CurveBatches() const final;

 protected:
  ExampleTask(const TokenizedSplits& splits, const Options& options, Batcher batcher);

  static DataPart PartOf(Split split) {
    return split == Split::kTest ? kTestPart : kValidationPart;
  }

  // For each example, its texts with separators between them, in at most `most` tokens. The longest
  // text is cut first, and the cuts are noted.
  std::array<std::vector<Tokens>, 3> EncodeTexts(const ExampleSplits& splits, int64_t most);

  // Call once `examples_` is filled. In decoding, a sequence may grow to `longest_decoded`.
  void FitLengths(int64_t longest_decoded = 0);

  // `what` is "texts" or "targets", and `option` the limit's name.
  void NoteCuts(const std::array<int64_t, 3>& cuts, const ExampleSplits& splits,
                std::string_view what, std::string_view option);

  std::array<std::vector<TokenExample>, 3> examples_;  // by DataPart
  Batcher testing_;

 private:
  Batcher training_;
};

}  // namespace ablate

#endif  // TASKS_TEXT_EXAMPLE_TASK_H_
