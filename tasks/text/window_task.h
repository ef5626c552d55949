#ifndef TASKS_TEXT_WINDOW_TASK_H_
#define TASKS_TEXT_WINDOW_TASK_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "base/random.h"
#include "tasks/text/text_task.h"

namespace ablate {

// How a task on running text turns a window of tokens into an example.
struct WindowRule {
  int64_t tokens = 0;  // in a window; the last of a held-out passage may have as few as 3
  int64_t extra_test_tokens = 0;  // in a held-out window; each adds a scored place to the example
  int64_t overlap = 0;            // between held-out windows
  int32_t reserved = kFirstMaskToken + 1;  // special tokens needed
  bool scores_bytes = false;               // whether the loss is that of the text itself
  std::function<TokenExample(Tokens window, Random& random, const Tokenizer& tokenizer)> make;
};

// `own`, and the options that LoadWindowTask reads.
std::vector<OptionSpec> WindowOptions(std::vector<OptionSpec> own);

// Trains on windows at uniformly random offsets, tokenized as they are drawn, so that a large text
// costs neither memory nor time beyond its reading.
absl::StatusOr<std::unique_ptr<Task>> LoadWindowTask(WindowRule rule, const Options& options,
                                                     const TaskSetting& setting);

}  // namespace ablate

#endif  // TASKS_TEXT_WINDOW_TASK_H_
