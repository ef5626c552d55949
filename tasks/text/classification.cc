// Gives a text, or a pair of texts, one of the labels seen in training. A separator follows each
// text; an encoder_decoder's decoder reads only the last separator.

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/text/unicode.h"
#include "tasks/common/sampling.h"
#include "tasks/data/documents.h"
#include "tasks/metrics/class_metrics.h"
#include "tasks/text/example_task.h"

namespace ablate {
namespace {

class ClassificationTask final : public ExampleTask {
 public:
  ClassificationTask(const TokenizedSplits& splits, const Options& options,
                     const TaskSetting& setting)
      : ExampleTask(splits, options,
                    {.architecture = setting.architecture, .prediction = Prediction::kClass}),
        length_(options.Int("length")) {}

  absl::Status Prepare(const Options& options) {
    if (const std::string why = NumberLabels(); !why.empty()) return options.Error("data", why);
    ABSL_RETURN_IF_ERROR(EncodeSplits(options, absl::StrCat(length_)));
    FitLengths();
    // The test split's own majority, which may not be that of train: no constant does better.
    const Tokens majority(labels_[kTestPart].size(), CommonestToken(labels_[kTestPart]));
    info_.floor = {ClassMetrics(labels_[kTestPart], majority)[info_.metric], "majority class"};
    return absl::OkStatus();
  }

  Scores Evaluate(Split split, Predictor& model) const override {
    const Tokens& labels = labels_[PartOf(split)];
    std::vector<TokenExample> examples = examples_[PartOf(split)];
    for (TokenExample& example : examples) {  // the model chooses only where something is due
      if (example.targets[0] == kUnscored) example.targets[0] = 0;
    }
    const std::vector<ExampleOutcome> outcomes = testing_.Predict(model, examples);
    Tokens choices;
    OutcomeTally trained;
    for (size_t i = 0; i < outcomes.size(); ++i) {
      choices.push_back(outcomes[i].choices[0]);
      if (IsTrained(labels[i])) trained.Add(outcomes[i]);
    }
    Scores scores{.metrics = ClassMetrics(labels, choices)};
    scores.metrics["loss"] = trained.MeanLoss();
    return scores;
  }

 private:
  bool IsTrained(int32_t label) const { return label < info_.shape.outputs; }

  EncodedExample Encode(const TextExample& example) const override {
    const int32_t label = ids_.at(example.answers[0]);
    EncodedExample encoded;
    encoded.rows = {{.source = EncodeTexts(example, length_ - 1, encoded.text_cut),
                     .input = {kSeparatorToken},
                     .targets = {IsTrained(label) ? label : kUnscored}}};
    return encoded;
  }

  std::string_view Label(DataPart part, int64_t row) const {
    const std::string_view line = texts_.parts[part].Answers(row);
    return line.substr(0, line.size() - 1);
  }

  // "Spam" and "spam" are one class, but "A" and "a" may be two.
  int32_t Number(std::string_view label) {
    if (const auto known = ids_.find(label); known != ids_.end()) return known->second;
    const std::string name =
        label.size() > 2 && !old_rules_ ? LowerCase(label) : std::string(label);
    return ids_[label] = classes_.try_emplace(name, classes_.size()).first->second;
  }

  // In order of appearance, so labels that training lacks come last. Returns why they cannot be
  // classes, or nothing.
  std::string NumberLabels() {
    const int64_t rows = texts_.parts[kTrainPart].size();
    std::vector<std::pair<int64_t, std::string_view>> counts;  // by id
    for (int64_t row = 0; row < rows && std::ssize(counts) <= kMaxVocabulary; ++row) {
      const int32_t id = Number(Label(kTrainPart, row));
      if (id == std::ssize(counts)) counts.emplace_back(0, Label(kTrainPart, row));
      ++counts[id].first;
    }
    const int64_t classes = info_.shape.outputs = std::ssize(counts);
    if (classes < 2) return "every training row has the same label";
    if (classes > kMaxVocabulary || (classes > kMaxEvidentClasses && 2 * classes > rows)) {
      return absl::StrCat(classes, " labels in ", rows,
                          " training rows are not classes; is `label` the right column?");
    }
    NoteClasses(counts);
    for (const DataPart part : {kValidationPart, kTestPart}) {
      std::vector<std::string_view> unseen;
      for (int64_t row = 0; row < texts_.parts[part].size(); ++row) {
        labels_[part].push_back(Number(Label(part, row)));
        if (!IsTrained(labels_[part].back())) unseen.push_back(Label(part, row));
      }
      if (unseen.empty()) continue;
      if (unseen.size() == labels_[part].size()) {
        return absl::StrCat("no ", kDataPartNames[part], " row has a label that occurs in train");
      }
      info_.notes.push_back(Note::Inform(
          "unseen_labels",
          absl::StrCat(unseen.size(), " of ", labels_[part].size(), " ", kDataPartNames[part],
                       " rows have a label that train lacks, such as '", unseen[0],
                       "', and count as wrong")));
      if (3 * unseen.size() > labels_[part].size())
        info_.notes.back().severity = Severity::kWithhold;
    }
    NoteUntestedClasses(counts);
    return "";
  }

  // Such as a folder of unlabelled texts. By chance, ten expected rows are hardly ever none.
  void NoteUntestedClasses(std::span<const std::pair<int64_t, std::string_view>> classes) {
    const Tokens& tested = labels_[kTestPart];
    for (const auto& [rows, label] : classes) {
      if (rows * std::ssize(tested) < 10 * texts_.parts[kTrainPart].size() ||
          std::ranges::count(tested, ids_.at(label)) > 0) {
        continue;
      }
      info_.notes.push_back(Note::Warn(
          "untested_class",
          absl::StrCat("the class '", label, "' has ", rows, " training rows and no test row")));
    }
  }

  // Rarest first, as a misspelt label or an "n/a" becomes a class of its own.
  void NoteClasses(std::vector<std::pair<int64_t, std::string_view>> classes) {
    constexpr size_t kMaxShown = 8;
    std::ranges::sort(classes);
    std::string note = absl::StrCat(classes.size(), " classes in train:");
    for (size_t i = 0; i < std::min(classes.size(), kMaxShown); ++i) {
      const auto& [rows, label] = classes[i];
      absl::StrAppend(&note, i > 0 ? ", '" : " '", label, "' (", rows, ")");
    }
    info_.notes.push_back(
        Note::Inform("classes", classes.size() > kMaxShown ? note + " and commoner ones" : note));
  }

  int64_t length_;
  absl::flat_hash_map<std::string_view, int32_t> ids_;  // of labels, which lie in `texts_`
  absl::flat_hash_map<std::string, int32_t> classes_;
  std::array<Tokens, 3> labels_;  // by DataPart; none for train
};

absl::StatusOr<std::unique_ptr<Task>> LoadClassification(const Options& options,
                                                         const TaskSetting& setting) {
  const ExampleColumns columns{options.Texts("text"), {options.Text("label")}, /*labels=*/true};
  if (std::ranges::count(columns.texts, columns.answers[0]) > 0) {
    return options.Error("text", "the label's column is among the texts, which gives it away");
  }
  ABSL_ASSIGN_OR_RETURN(const auto splits, LoadTokenizedSplits(columns, options, setting));
  auto task = std::make_unique<ClassificationTask>(splits, options, setting);
  ABSL_RETURN_IF_ERROR(task->Prepare(options));
  return task;
}

const bool kRegistered = RegisterTaskKind({
    .name = "classification",
    .summary = "Label a text or a pair of texts.",
    .options = ExampleOptions(
        {{"text", OptionType::kTextList, "text", "The text's column, or the columns of a pair."},
         {"label", OptionType::kText, "label", "The label's column."},
         {"length", OptionType::kInt, "64", "The most tokens in an example.", 2, kMaxTextLength},
         {.name = "metric",
          .type = OptionType::kText,
          .fallback = "accuracy",
          .doc = "The main metric.",
          .choices = "accuracy|macro_f1"}},
        "2048"),
    .load = LoadClassification,
});

}  // namespace
}  // namespace ablate
