#include "tests/tasks/support.h"

#include <gtest/gtest.h>
#include <zlib.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "absl/log/check.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/files.h"
#include "base/sha256.h"
#include "harness/config/yaml.h"
#include "harness/task/registry.h"

namespace ablate {
namespace {

std::string ScratchFolder() { return testing::TempDir() + "tasks"; }

const bool kCacheIsPrivate =
    setenv("ABLATE_DATA_CACHE", (ScratchFolder() + "/cache").c_str(), 1) == 0;

Tokens Unpadded(const Sequences& sequences, int64_t row) {
  if (sequences.tokens.empty()) return {};
  const auto start = sequences.tokens.begin() + row * sequences.length;
  return {start, start + sequences.lengths[row]};
}

}  // namespace

std::string WriteScratch(std::string_view name, std::string_view content) {
  std::string path = absl::StrCat(ScratchFolder(), "/", name);
  CHECK_OK(WriteFileAtomically(path, content));
  return path;
}

std::string TestFile(std::string_view name) {
  return std::filesystem::current_path() / "tests/tasks" / name;
}

std::string Gzip(std::string_view bytes) {
  const std::string path = WriteScratch("packed", "");
  gzFile file = gzopen(path.c_str(), "wb");
  gzwrite(file, bytes.data(), bytes.size());
  gzclose(file);
  return *ReadFile(path);
}

std::string MadeUpProse(int lines, int seed) {
  const std::vector<std::string> starts = {"ka", "lo", "mi", "né", "su", "tor", "Ve", "z"};
  Random random(seed);
  std::string text;
  for (int line = 0; line < lines; ++line) {
    for (int64_t words = 3 + random.Below(6); words > 0; --words) {
      text += starts[random.Below(1 + random.Below(8))];
      text += starts[random.Below(1 + random.Below(6))];
      text += words > 1 ? " " : ".\n";
    }
  }
  return text;
}

DataSource DataSourceOf(std::string_view options, std::string_view suite, bool old_rules) {
  const Node node = ParseYaml(absl::StrCat("{", options, "}"), suite).value();
  return DataSource::FromOptions(Options::Parse(node, DataOptions("0.1"), "task").value(),
                                 ScratchFolder(), old_rules)
      .value();
}

absl::StatusOr<std::unique_ptr<Task>> TryTask(std::string_view kind, std::string_view options,
                                              Architecture architecture, const Task* pretraining) {
  const TaskKind* found = Registry<TaskKind>::Find(kind);
  CHECK(found != nullptr) << kind;
  ABSL_ASSIGN_OR_RETURN(const Node node, ParseYaml(absl::StrCat("{", options, "}"), "suite.yaml"));
  ABSL_ASSIGN_OR_RETURN(const Options parsed, Options::Parse(node, found->options, kind));
  return found->load(parsed, {architecture, ScratchFolder(), pretraining});
}

std::unique_ptr<Task> MakeTask(std::string_view kind, std::string_view options,
                               Architecture architecture, const Task* pretraining) {
  auto task = TryTask(kind, options, architecture, pretraining);
  CHECK_OK(task) << kind << " " << options;
  return *std::move(task);
}

std::string Refusal(std::string_view kind, std::string_view options, Architecture architecture,
                    const Task* pretraining) {
  const absl::Status status = TryTask(kind, options, architecture, pretraining).status();
  EXPECT_TRUE(status.ok() || absl::IsInvalidArgument(status)) << status;
  return status.ok() ? "loaded" : std::string(status.message());
}

std::string NotesOf(const Task& task) {
  return absl::StrJoin(task.info().notes, "\n", [](std::string* all, const Note& note) {
    absl::StrAppend(all, note.code, ": ", note.text);
  });
}

std::string Fingerprint(const Task& task) {
  const TaskInfo& info = task.info();
  ScriptedModel model(task);
  model.Predict(task.TrainingBatch(Random(1), 0, 8));
  for (const Batch& batch : task.CurveBatches()) model.Predict(batch);
  task.Evaluate(Split::kTest, model);
  std::string all = absl::StrCat(info.metric, " ", info.shape.vocabulary, " ", info.floor.score);
  for (const Batch& batch : model.seen) {
    for (const Sequences* side : {&batch.source, &batch.input}) {
      absl::StrAppend(&all, absl::StrJoin(side->tokens, " "), absl::StrJoin(side->vectors, " "));
    }
    absl::StrAppend(&all, absl::StrJoin(batch.targets, " "),
                    absl::StrJoin(batch.target_values, " "));
  }
  return Sha256(all);
}

std::vector<SeenRow> RowsOf(const Batch& batch, Prediction prediction) {
  std::vector<SeenRow> rows(batch.rows());
  for (int64_t i = 0; i < batch.rows(); ++i) {
    SeenRow& row = rows[i];
    row.tokens = Unpadded(batch.source, i);
    row.targets.assign(row.tokens.size(), kUnscored);
    for (const int32_t token : Unpadded(batch.input, i)) row.tokens.push_back(token);
    if (prediction == Prediction::kClass) {
      row.targets = {batch.targets[i]};
      continue;
    }
    const auto targets = batch.targets.begin() + i * batch.input.length;
    row.targets.insert(row.targets.end(), targets, targets + batch.input.lengths[i]);
    EXPECT_EQ(std::count(targets + batch.input.lengths[i], targets + batch.input.length, kUnscored),
              batch.input.length - batch.input.lengths[i]);
  }
  return rows;
}

void ScriptedModel::Keep(const Batch& batch) {
  for (const Sequences* side : {&batch.source, &batch.input}) {
    EXPECT_LE(side->length, shape_.max_length);
    for (const int32_t length : side->lengths) CHECK(length >= 1 && length <= side->length);
    for (const int32_t token : side->tokens) CHECK(token >= 0 && token < shape_.vocabulary);
  }
  const int64_t choices =
      shape_.prediction == Prediction::kTokens ? shape_.vocabulary : shape_.outputs;
  for (const int32_t target : batch.targets) CHECK(target >= kUnscored && target < choices);
  seen.push_back(batch);
}

Predictions ScriptedModel::Predict(const Batch& batch) {
  Keep(batch);
  Predictions predictions{.choices = Tokens(batch.targets.size())};
  for (const int32_t target : batch.targets)
    predictions.losses.push_back(target != kUnscored ? 1 : 0);
  predictions.values.resize(batch.target_values.size());
  if (!answer) return predictions;
  const std::vector<SeenRow> rows = RowsOf(batch, shape_.prediction);
  const int64_t stride = std::ssize(batch.targets) / batch.rows();
  for (int64_t i = 0; i < batch.rows(); ++i) {
    Tokens choices = answer(rows[i].tokens);
    choices.resize(rows[i].targets.size());
    const int64_t due = shape_.prediction == Prediction::kClass ? 1 : batch.input.lengths[i];
    std::copy(choices.end() - due, choices.end(), predictions.choices.begin() + i * stride);
  }
  return predictions;
}

std::vector<Tokens> ScriptedModel::Generate(const Batch& prompts, int64_t most_tokens,
                                            int32_t end_token) {
  Keep(prompts);
  EXPECT_EQ(end_token, kEndToken);
  EXPECT_LE(std::ranges::max(prompts.input.lengths) + most_tokens, shape_.max_length);
  std::vector<Tokens> outputs;
  for (const SeenRow& row : RowsOf(prompts)) {
    Tokens& output = outputs.emplace_back(answer ? answer(row.tokens) : Tokens());
    output.resize(std::min(std::ssize(output), most_tokens));
  }
  return outputs;
}

}  // namespace ablate
