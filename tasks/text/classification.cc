// Gives a text, or a pair of texts, one of the labels seen in training. A separator follows each
// text; an encoder_decoder's decoder reads only the last separator.

#include <algorithm>
#include <map>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "tasks/common/sampling.h"
#include "tasks/metrics/class_metrics.h"
#include "tasks/text/example_task.h"

namespace ablate {
namespace {

// Rarest first, as a misspelt label or an "n/a" becomes a class of its own.
std::string DescribeClasses(const std::vector<TextExample>& train) {
  constexpr size_t kMaxShown = 8;
  const std::vector<AnswerCount> classes = CountAnswers(train);
  std::string note = absl::StrCat(classes.size(), " classes in train:");
  for (size_t i = 0; i < std::min(classes.size(), kMaxShown); ++i) {
    const auto& [rows, label] = classes[i];
    absl::StrAppend(&note, i > 0 ? ", '" : " '", label, "' (", rows, ")");
  }
  return classes.size() > kMaxShown ? note + " and commoner ones" : note;
}

class ClassificationTask final : public ExampleTask {
 public:
  ClassificationTask(const TokenizedSplits& splits, const Options& options,
                     const TaskSetting& setting)
      : ExampleTask(splits, options,
                    {.architecture = setting.architecture, .prediction = Prediction::kClass}) {
    info_.notes.push_back(DescribeClasses(splits.texts.parts[kTrainPart]));
    NumberLabels(splits.texts);
    auto texts = EncodeTexts(splits.texts, options.Int("length") - 1);
    for (size_t part = 0; part < texts.size(); ++part) {
      for (size_t i = 0; i < texts[part].size(); ++i) {
        const int32_t label = labels_[part][i];
        examples_[part].push_back({.source = std::move(texts[part][i]),
                                   .input = {kSeparatorToken},
                                   .targets = {IsTrained(label) ? label : kUnscored}});
      }
    }
    FitLengths();
    // The test split's own majority, which may not be that of train: no constant does better.
    const Tokens majority(labels_[kTestPart].size(), CommonestToken(labels_[kTestPart]));
    info_.floor = {ClassMetrics(labels_[kTestPart], majority)[info_.metric], "majority class"};
  }

  // Why these labels cannot be classes, or nothing.
  std::string Objection() const {
    const int64_t classes = info_.shape.outputs;
    const int64_t rows = std::ssize(labels_[kTrainPart]);
    if (classes < 2) return "every training row has the same label";
    if (classes > 20 && 2 * classes > rows) {
      return absl::StrCat(classes, " labels in ", rows,
                          " training rows are not classes; is `label` the right column?");
    }
    for (const DataPart part : {kValidationPart, kTestPart}) {
      if (!labels_[part].empty() && !IsTrained(std::ranges::min(labels_[part]))) {
        return absl::StrCat("no ", kDataPartNames[part], " row has a label that occurs in train");
      }
    }
    return "";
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

  // In order of appearance, so labels that training lacks come last.
  void NumberLabels(const ExampleSplits& splits) {
    std::map<std::string, int32_t> ids;
    for (size_t part = 0; part < labels_.size(); ++part) {
      std::vector<std::string_view> unseen;
      for (const TextExample& example : splits.parts[part]) {
        const std::string& label = example.answers[0];
        labels_[part].push_back(ids.try_emplace(label, ids.size()).first->second);
        if (part != kTrainPart && !IsTrained(labels_[part].back())) unseen.push_back(label);
      }
      if (part == kTrainPart) info_.shape.outputs = std::ssize(ids);
      if (unseen.empty()) continue;
      info_.notes.push_back(absl::StrCat(
          unseen.size(), " of ", labels_[part].size(), " ", kDataPartNames[part],
          " rows have a label that train lacks, such as '", unseen[0], "', and count as wrong"));
    }
  }

  std::array<Tokens, 3> labels_;  // by DataPart
};

absl::StatusOr<std::unique_ptr<Task>> Load(const Options& options, const TaskSetting& setting) {
  const ExampleColumns columns{options.Texts("text"), {options.Text("label")}, /*labels=*/true};
  if (std::ranges::count(columns.texts, columns.answers[0]) > 0) {
    return options.Error("text", "the label's column is among the texts, which gives it away");
  }
  ABSL_ASSIGN_OR_RETURN(const auto splits, LoadTokenizedSplits(columns, options, setting));
  auto task = std::make_unique<ClassificationTask>(splits, options, setting);
  if (const std::string why = task->Objection(); !why.empty()) return options.Error("data", why);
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
    .load = Load,
});

}  // namespace
}  // namespace ablate
