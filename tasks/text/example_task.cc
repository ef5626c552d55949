#include "tasks/text/example_task.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/epochs.h"
#include "base/text/unicode.h"

namespace ablate {
namespace {

constexpr size_t kMaxHeldBytes = 8 << 20;  // of training text whose tokens are kept

// The sizes that are left when the longest is cut first.
std::vector<int64_t> SizesWithin(std::span<const Tokens> texts, int64_t most) {
  std::vector<int64_t> sizes;
  int64_t excess = -most;
  for (const Tokens& text : texts) excess += sizes.emplace_back(std::ssize(text));
  for (; excess > 0; --excess) --*std::ranges::max_element(sizes);
  return sizes;
}

// A question may stand at either end of a long turn.
void CutChat(int64_t size, int64_t last_turn, Tokens& chat) {
  chat.erase(chat.begin(), chat.end() - std::clamp(last_turn, size, std::ssize(chat)));
  chat.erase(chat.begin() + size / 2, chat.end() - (size - size / 2));
}

}  // namespace

std::vector<OptionSpec> ExampleOptions(std::vector<OptionSpec> own, std::string_view held_out) {
  own.push_back({"held_out", OptionType::kInt, held_out,
                 "The most examples to score in each held-out split.", 1});
  return TextOptions(std::move(own), "0.1",
                     "words (the default), bytes, characters or sentencepiece.");
}

absl::StatusOr<TokenizedSplits> LoadTokenizedSplits(const ExampleColumns& columns,
                                                    const Options& options,
                                                    const TaskSetting& setting) {
  ABSL_ASSIGN_OR_RETURN(const DataSource source,
                        DataSource::FromOptions(options, setting.folder, setting.old_data_rules));
  if (columns.texts.empty() || columns.answers.empty()) {
    return options.values().Error("a list of columns needs at least one");
  }
  ABSL_ASSIGN_OR_RETURN(const std::string kind, TokenizerKind(options, setting, "words"));
  if (kind == "tokens") {
    return options.Error("tokenizer",
                         "this task reads texts; token ids are for tasks on running text");
  }
  TokenizedSplits splits = {.old_rules = setting.old_data_rules};
  ABSL_ASSIGN_OR_RETURN(splits.texts, LoadExamples(source, columns, options.Int("held_out")));
  for (const ExampleList& part : splits.texts.parts) {
    if (!part.empty() && std::ssize(part[0].texts) >= options.Int("length")) {
      return options.Error("length", "length must exceed the number of texts in an example");
    }
  }
  ABSL_ASSIGN_OR_RETURN(splits.tokenizer, ObtainTokenizer(options, setting, {.kind = kind},
                                                          splits.texts.parts[kTrainPart].prose()));
  return splits;
}

ExampleTask::ExampleTask(const TokenizedSplits& splits, const Options& options, Batcher batcher)
    : TextTask(splits.tokenizer),
      texts_(splits.texts),
      testing_(batcher),
      old_rules_(splits.old_rules),
      training_(batcher) {
  info_.shape.prediction = batcher.prediction;
  info_.metric = options.Text("metric");
  info_.higher_is_better = info_.metric != "loss";
  info_.has_validation = !splits.texts.parts[kValidationPart].empty();
  info_.training_examples = texts_.parts[kTrainPart].size();
  info_.data_hash = splits.texts.hash;
  info_.notes = splits.texts.notes;
}

Batch ExampleTask::TrainingBatch(Random random, int64_t step, int64_t rows) const {
  const ExampleList& train = texts_.parts[kTrainPart];
  const bool is_held = std::ssize(examples_[kTrainPart]) == train.CountAnswers();
  std::vector<TokenExample> chosen(rows);
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t number = EpochItem(random, step * rows + row, train.CountAnswers());
    const auto [example, answer] = train.FindAnswer(number);
    chosen[row] = is_held ? examples_[kTrainPart][number] : Encode(train[example]).rows[answer];
  }
  return training_.Pack(chosen);
}

std::vector<Batch> ExampleTask::CurveBatches() const {
  return testing_.PackSample(examples_[info_.has_validation ? kValidationPart : kTestPart]);
}

Tokens ExampleTask::EncodeTexts(const TextExample& example, int64_t most, bool& cut) const {
  std::vector<Tokens> encoded;
  encoded.reserve(example.texts.size());
  for (const std::string& text : example.texts) encoded.push_back(tokenizer()->Encode(text));
  const std::vector<int64_t> sizes = SizesWithin(encoded, most - (std::ssize(encoded) - 1));
  Tokens joined;
  for (size_t i = 0; i < encoded.size(); ++i) {
    if (i > 0) joined.push_back(kSeparatorToken);
    cut |= sizes[i] < std::ssize(encoded[i]);
    if (sizes[i] < std::ssize(encoded[i]) && i < 32 && (example.chats >> i & 1) != 0) {
      const std::string_view chat = example.texts[i];
      const size_t last_turn = CharacterBoundary(
          chat, chat.size() - std::min<size_t>(chat.size(), example.last_turn_bytes));
      CutChat(sizes[i], std::ssize(tokenizer()->Encode(chat.substr(last_turn))), encoded[i]);
    }
    encoded[i].resize(sizes[i]);
    joined.insert(joined.end(), encoded[i].begin(), encoded[i].end());
  }
  return joined;
}

std::vector<int64_t> ExampleTask::TrainingSample() const {
  const ExampleList& train = texts_.parts[kTrainPart];
  const size_t bytes = train.prose().size();
  const int64_t stride =
      bytes <= kMaxHeldBytes ? 1 : static_cast<int64_t>(4 * bytes / kMaxHeldBytes);
  std::vector<int64_t> sample;
  for (int64_t i = 0; i < train.size(); i += stride) sample.push_back(i);
  return sample;
}

void ExampleTask::Count(const EncodedExample& encoded, Tally& tally) const {
  tally.texts_cut += encoded.text_cut ? 1 : 0;
  tally.targets_cut += encoded.target_cut ? 1 : 0;
  for (const TokenExample& row : encoded.rows) {
    tally.longest = std::max(tally.longest, testing_.LengthOf(row));
    tally.longest_target = std::max(tally.longest_target, std::ssize(row.targets));
    tally.input_tokens += std::ssize(row.input);
  }
}

absl::StatusOr<ExampleTask::Tally> ExampleTask::CountTraining(std::string_view recipe) const {
  std::string key =
      absl::StrCat("tally ", recipe, " ", testing_.architecture, " ", tokenizer()->kind());
  for (const std::string& piece : tokenizer()->pieces()) {
    absl::StrAppend(&key, "\n", piece, "\n", tokenizer()->splitter().LogProbability(piece));
  }
  ABSL_ASSIGN_OR_RETURN(
      const Converted counted, DeriveOnce(texts_.cache_folder, key, [&] {
        const ExampleList& train = texts_.parts[kTrainPart];
        Tally tally;
        for (int64_t i = 0; i < train.size(); ++i) Count(Encode(train[i]), tally);
        return Converted{.sections = {SharedText(
                             std::string(reinterpret_cast<const char*>(&tally), sizeof tally))}};
      }));
  return counted.sections[0].As<Tally>()[0];
}

absl::Status ExampleTask::EncodeSplits(const Options& options, std::string_view recipe) {
  int64_t unknown = 0;
  int64_t all = 0;
  std::set<std::string_view> test_texts;
  std::set<std::pair<Tokens, std::string_view>> test_sources;  // with the text, unless it is cut
  const auto add = [&](DataPart part, int64_t index) {
    EncodedExample encoded = Encode(texts_.parts[part][index]);
    Count(encoded, tallies_[part]);
    if (part == kTestPart) {
      unknown += std::ranges::count(encoded.rows[0].source, kUnknownToken);
      all += std::ssize(encoded.rows[0].source);
      test_texts.insert(texts_.parts[part].Texts(index));
      test_sources.insert(
          {encoded.rows[0].source, encoded.text_cut ? "" : texts_.parts[part].Texts(index)});
    }
    std::ranges::move(encoded.rows, std::back_inserter(examples_[part]));
  };
  const std::vector<int64_t> sample = TrainingSample();
  for (const int64_t index : sample) add(kTrainPart, index);
  if (std::ssize(sample) < texts_.parts[kTrainPart].size()) {
    ABSL_ASSIGN_OR_RETURN(tallies_[kTrainPart], CountTraining(recipe));
  }
  for (const DataPart part : {kValidationPart, kTestPart}) {
    for (int64_t i = 0; i < texts_.parts[part].size(); ++i) add(part, i);
  }
  NoteCuts(&Tally::texts_cut, "texts", "length");
  ABSL_RETURN_IF_ERROR(CheckCutTexts(test_texts.size(), test_sources.size(), options));
  ABSL_RETURN_IF_ERROR(CheckUnknownTokens(unknown, all, "tokens", options));
  NoteCuts(&Tally::targets_cut, "targets", "target_length");
  return absl::OkStatus();
}

// Of the different test `texts`, so many `sources` remain different once they are cut.
absl::Status ExampleTask::CheckCutTexts(size_t texts, size_t sources, const Options& options) {
  constexpr size_t kMinTextsToRefuse = 10;
  if (10 * (texts - sources) < texts) return absl::OkStatus();
  const std::string message = absl::StrCat(
      "once cut, the ", texts, " different test texts are only ", sources,
      ", as when a long prompt opens each; raise `length`, or name a field without the prompt");
  if (2 * sources <= texts && texts >= kMinTextsToRefuse && !old_rules_)
    return options.Error("length", message);
  info_.notes.push_back(Note::Withhold("cut_texts_alike", message));
  return absl::OkStatus();
}

void ExampleTask::FitLengths(int64_t longest_decoded) {
  training_.longest = tallies_[kTrainPart].longest;
  testing_.longest =
      std::max(std::ranges::max(tallies_, {}, &Tally::longest).longest, longest_decoded);
  info_.training_length = training_.longest;
  info_.shape.max_length = testing_.longest;
}

void ExampleTask::NoteCuts(int64_t Tally::* cuts, std::string_view what, std::string_view option) {
  if (std::ranges::max(tallies_, {}, cuts).*cuts == 0) return;
  const auto share = [&](DataPart part) {
    return absl::StrCat(tallies_[part].*cuts, " of ", texts_.parts[part].size(), " ",
                        kDataPartNames[part]);
  };
  info_.notes.push_back(
      Note::Inform(absl::StrCat("cut_", what),
                   absl::StrCat(what, " longer than `", option, "` were cut in ", share(kTrainPart),
                                ", ", share(kValidationPart), " and ", share(kTestPart), " rows")));
  if (2 * (tallies_[kTestPart].*cuts) > texts_.parts[kTestPart].size())
    info_.notes.back().severity = Severity::kWarn;
}

}  // namespace ablate
