#include "tasks/text/example_task.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/epochs.h"

namespace ablate {
namespace {

std::string TrainingText(const ExampleSplits& splits, bool with_answers) {
  std::string text;
  for (const TextExample& example : splits.parts[kTrainPart]) {
    for (const std::string& part : example.texts) absl::StrAppend(&text, part, "\n");
    if (!with_answers) continue;
    for (const std::string& answer : example.answers) absl::StrAppend(&text, answer, "\n");
  }
  return text;
}

// Whether anything had to go.
bool CutLongestFirst(std::vector<Tokens>& texts, int64_t most) {
  int64_t excess = -most;
  for (const Tokens& text : texts) excess += std::ssize(text);
  for (int64_t i = 0; i < excess; ++i)
    std::ranges::max_element(texts, {}, &Tokens::size)->pop_back();
  return excess > 0;
}

}  // namespace

std::vector<OptionSpec> ExampleOptions(std::vector<OptionSpec> own, std::string_view held_out) {
  own.push_back({"held_out", OptionType::kInt, held_out,
                 "The most examples to score in each held-out split.", 1});
  return TextOptions(std::move(own), "0.1", "How text becomes tokens; words unless given.");
}

absl::StatusOr<TokenizedSplits> LoadTokenizedSplits(const ExampleColumns& columns,
                                                    const Options& options,
                                                    const TaskSetting& setting) {
  ABSL_ASSIGN_OR_RETURN(const DataSource source, DataSource::FromOptions(options, setting.folder));
  if (columns.texts.empty() || columns.answers.empty()) {
    return options.values().Error("a list of columns needs at least one");
  }
  TokenizedSplits splits;
  ABSL_ASSIGN_OR_RETURN(splits.texts, LoadExamples(source, columns, options.Int("held_out")));
  for (const std::vector<TextExample>& part : splits.texts.parts) {
    if (!part.empty() && std::ssize(part[0].texts) >= options.Int("length")) {
      return options.Error("length", "length must exceed the number of texts in an example");
    }
  }
  ABSL_ASSIGN_OR_RETURN(splits.tokenizer,
                        ObtainTokenizer(options, setting, {.kind = "words"},
                                        TrainingText(splits.texts, !columns.labels)));
  return splits;
}

std::vector<AnswerCount> CountAnswers(const std::vector<TextExample>& examples) {
  std::map<std::string_view, int64_t> counts;
  for (const TextExample& example : examples) {
    for (const std::string& answer : example.answers) ++counts[answer];
  }
  std::vector<AnswerCount> ranked;
  ranked.reserve(counts.size());
  for (const auto& [answer, count] : counts) ranked.emplace_back(count, answer);
  std::ranges::sort(ranked);
  return ranked;
}

ExampleTask::ExampleTask(const TokenizedSplits& splits, const Options& options, Batcher batcher)
    : TextTask(splits.tokenizer), testing_(batcher), training_(batcher) {
  info_.shape.prediction = batcher.prediction;
  info_.metric = options.Text("metric");
  info_.higher_is_better = info_.metric != "loss";
  info_.has_validation = !splits.texts.parts[kValidationPart].empty();
  info_.training_examples = std::ssize(splits.texts.parts[kTrainPart]);
  info_.data_hash = splits.texts.hash;
  info_.notes = splits.texts.notes;
}

Batch ExampleTask::TrainingBatch(Random random, int64_t step, int64_t rows) const {
  const std::vector<TokenExample>& train = examples_[kTrainPart];
  std::vector<TokenExample> chosen(rows);
  for (int64_t row = 0; row < rows; ++row) {
    chosen[row] = train[EpochItem(random, step * rows + row, std::ssize(train))];
  }
  return training_.Pack(chosen);
}

std::vector<Batch> ExampleTask::CurveBatches() const {
  return testing_.PackSample(examples_[info_.has_validation ? kValidationPart : kTestPart]);
}

std::array<std::vector<Tokens>, 3> ExampleTask::EncodeTexts(const ExampleSplits& splits,
                                                            int64_t most) {
  std::array<std::vector<Tokens>, 3> encoded;
  std::array<int64_t, 3> cuts = {};
  for (size_t part = 0; part < encoded.size(); ++part) {
    for (const TextExample& example : splits.parts[part]) {
      std::vector<Tokens> texts;
      texts.reserve(example.texts.size());
      for (const std::string& text : example.texts) texts.push_back(tokenizer()->Encode(text));
      cuts[part] += CutLongestFirst(texts, most - (std::ssize(texts) - 1)) ? 1 : 0;
      Tokens& joined = encoded[part].emplace_back();
      for (size_t i = 0; i < texts.size(); ++i) {
        if (i > 0) joined.push_back(kSeparatorToken);
        joined.insert(joined.end(), texts[i].begin(), texts[i].end());
      }
    }
  }
  NoteCuts(cuts, splits, "texts", "length");
  int64_t unknown = 0;
  int64_t all = 0;
  for (const Tokens& tokens : encoded[kTestPart]) {
    unknown += std::ranges::count(tokens, kUnknownToken);
    all += std::ssize(tokens);
  }
  NoteUnknownTokens(unknown, all);
  return encoded;
}

void ExampleTask::FitLengths(int64_t longest_decoded) {
  for (size_t part = 0; part < examples_.size(); ++part) {
    for (const TokenExample& example : examples_[part]) {
      testing_.longest = std::max(testing_.longest, testing_.LengthOf(example));
    }
    if (part == kTrainPart) training_.longest = testing_.longest;
  }
  testing_.longest = std::max(testing_.longest, longest_decoded);
  info_.training_length = training_.longest;
  info_.shape.max_length = testing_.longest;
}

void ExampleTask::NoteCuts(const std::array<int64_t, 3>& cuts, const ExampleSplits& splits,
                           std::string_view what, std::string_view option) {
  if (std::ranges::max(cuts) == 0) return;
  info_.notes.push_back(
      absl::StrCat(what, " longer than `", option, "` were cut in ", cuts[kTrainPart], " of ",
                   splits.parts[kTrainPart].size(), " train, ", cuts[kValidationPart], " of ",
                   splits.parts[kValidationPart].size(), " validation and ", cuts[kTestPart],
                   " of ", splits.parts[kTestPart].size(), " test rows"));
}

}  // namespace ablate
