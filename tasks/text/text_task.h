#ifndef TASKS_TEXT_TEXT_TASK_H_
#define TASKS_TEXT_TEXT_TASK_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/task/registry.h"
#include "tasks/common/batcher.h"
#include "tasks/tokenizers/tokenizer.h"

namespace ablate {

// The longest sequence that options may ask for.
inline constexpr double kMaxTextLength = 1 << 20;

// A task on tokenized text. One that starts from its weights takes its tokenizer too.
class TextTask : public Task {
 public:
  const TaskInfo& info() const final { return info_; }
  TokenizerFiles ExportTokenizer() const final;
  // A source and a separator, after which an answer is due.
  absl::StatusOr<Prompt> EncodePrompt(std::string_view text) const override;
  std::string DecodeTokens(std::span<const int32_t> tokens) const final;
  const std::shared_ptr<const Tokenizer>& tokenizer() const { return tokenizer_; }

 protected:
  explicit TextTask(std::shared_ptr<const Tokenizer> tokenizer) : tokenizer_(std::move(tokenizer)) {
    info_.shape.vocabulary = tokenizer_->size();
  }

  // Tells the user what share of some test tokens is unknown, if any is. An error if nearly all
  // are. `what` is "tokens" or "target tokens".
  absl::Status CheckUnknownTokens(int64_t unknown, int64_t all, std::string_view what,
                                  const Options& options);

  TaskInfo info_;

 private:
  std::shared_ptr<const Tokenizer> tokenizer_;
};

// `own`, and the options for data and tokenizer. `share` is the default of each held-out share, and
// `tokenizer_doc` names the default tokenizer.
std::vector<OptionSpec> TextOptions(std::vector<OptionSpec> own, std::string_view share,
                                    std::string_view tokenizer_doc);

// That of the pre-training task, or else `tokenizer`, or else `fallback`.
absl::StatusOr<std::string> TokenizerKind(const Options& options, const TaskSetting& setting,
                                          std::string_view fallback);

// The pre-training task's tokenizer, or else one fitted on `training_text`. The options fill in
// the vocabulary of `needs`. For "tokens", that is by default what `needs` has.
absl::StatusOr<std::shared_ptr<const Tokenizer>> ObtainTokenizer(
    const Options& options, const TaskSetting& setting, TokenizerSpec needs,
    std::string_view training_text, const std::string& cache_folder = "");

// The loss on `test` of predicting each target from the input token at its position alone, by
// counts in `train` with Witten-Bell smoothing. Masks and the end count as one token, which grants
// the rule their order.
double BigramLoss(std::span<const TokenExample> train, std::span<const TokenExample> test,
                  const Tokenizer& tokenizer);

}  // namespace ablate

#endif  // TASKS_TEXT_TEXT_TASK_H_
