#ifndef TESTS_TASKS_SUPPORT_H_
#define TESTS_TASKS_SUPPORT_H_

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/task/task.h"
#include "tasks/common/tokens.h"
#include "tasks/data/source.h"

#define EXPECT_SAYS(message, words) \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, words, std::string(message))

namespace ablate {

inline constexpr Architecture kAllArchitectures[] = {Architecture::kDecoder, Architecture::kEncoder,
                                                     Architecture::kEncoderDecoder};

// Writes a file in the scratch folder, to which paths in task options are relative.
std::string WriteScratch(std::string_view name, std::string_view content);

// The path of a file in tests/tasks, from anywhere.
std::string TestFile(std::string_view name);

std::string Gzip(std::string_view bytes);

// Sentences of a few dozen words with very unequal frequencies.
std::string MadeUpProse(int lines, int seed = 0);

// Of a task with these options, in a suite of that name. Each share is 0.1 unless given.
DataSource DataSourceOf(std::string_view options, std::string_view suite = "suite.yaml",
                        bool old_rules = false);

// `options` are the inside of a YAML flow mapping.
absl::StatusOr<std::unique_ptr<Task>> TryTask(std::string_view kind, std::string_view options,
                                              Architecture architecture = Architecture::kDecoder,
                                              const Task* pretraining = nullptr);
std::unique_ptr<Task> MakeTask(std::string_view kind, std::string_view options,
                               Architecture architecture = Architecture::kDecoder,
                               const Task* pretraining = nullptr);

// Why the task is refused, or "loaded".
std::string Refusal(std::string_view kind, std::string_view options,
                    Architecture architecture = Architecture::kDecoder,
                    const Task* pretraining = nullptr);

std::string NotesOf(const Task& task);

// Everything that a model could see of a task, and so all that decides its scores.
std::string Fingerprint(const Task& task);

// A row without its padding: the source and then the input, with targets aligned if they are
// tokens.
struct SeenRow {
  Tokens tokens;
  Tokens targets;
};
std::vector<SeenRow> RowsOf(const Batch& batch, Prediction prediction = Prediction::kTokens);

// Stands in for a model. It checks each batch against the task's shape, and keeps it.
class ScriptedModel final : public Predictor {
 public:
  explicit ScriptedModel(const Task& task) : shape_(task.info().shape) {}

  Predictions Predict(const Batch& batch) override;
  std::vector<Tokens> Generate(const Batch& prompts, int64_t most_tokens,
                               int32_t end_token) override;

  // From a row's tokens: a choice for each of them, or the class, or the continuation. Unless set,
  // it chooses 0 and writes nothing. Every loss is 1.
  std::function<Tokens(const Tokens&)> answer;
  std::vector<Batch> seen;

 private:
  void Keep(const Batch& batch);

  TaskShape shape_;
};

}  // namespace ablate

#endif  // TESTS_TASKS_SUPPORT_H_
