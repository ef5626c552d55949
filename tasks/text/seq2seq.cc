// Writes a target text for a source text: translation, summarisation, question answering. It trains
// on every reference, and is scored on greedy decoding against the references as they were written.

#include <algorithm>

#include "absl/status/status_macros.h"
#include "tasks/metrics/text_metrics.h"
#include "tasks/text/example_task.h"

namespace ablate {
namespace {

// The floor tries so many of the commonest training targets as a constant answer.
constexpr size_t kConstantsTried = 8;

class Seq2SeqTask final : public ExampleTask {
 public:
  Seq2SeqTask(const TokenizedSplits& splits, const Options& options, const TaskSetting& setting)
      : ExampleTask(splits, options, {.architecture = setting.architecture}) {
    const auto sources = EncodeTexts(splits.texts, options.Int("length"));
    std::array<int64_t, 3> cuts = {};
    int64_t longest_source = 0;
    for (const DataPart part : {kTrainPart, kValidationPart, kTestPart}) {
      for (size_t i = 0; i < sources[part].size(); ++i) {
        const std::vector<std::string>& references = splits.texts.parts[part][i].answers;
        cuts[part] += AddExamples(part, sources[part][i], references, options.Int("target_length"));
        if (part == kTrainPart) continue;
        longest_source = std::max(longest_source, std::ssize(sources[part][i]));
        prompts_[part].push_back({.source = sources[part][i], .input = {kSeparatorToken}});
        judged_[part].push_back({.references = references});
      }
    }
    NoteCuts(cuts, splits.texts, "targets", "target_length");
    FitLengths(testing_.LengthOf(longest_source, 1 + most_tokens_));
    info_.floor = FindFloor(splits.texts);
  }

  Scores Evaluate(Split split, Predictor& model) const override {
    const DataPart part = PartOf(split);
    const std::vector<Tokens> outputs = testing_.Generate(model, prompts_[part], most_tokens_);
    std::vector<JudgedText> judged = judged_[part];
    for (size_t i = 0; i < judged.size(); ++i) judged[i].output = tokenizer()->Decode(outputs[i]);
    Scores scores{.metrics = TextMetrics(judged)};
    scores.metrics["loss"] = OutcomeTally::Of(testing_.Predict(model, examples_[part])).MeanLoss();
    return scores;
  }

 private:
  // One for each reference. A target that is cut has no end token. Returns 1 if any was cut.
  int AddExamples(DataPart part, const Tokens& source, const std::vector<std::string>& references,
                  int64_t most) {
    int cut = 0;
    for (const std::string& reference : references) {
      Tokens target = tokenizer()->Encode(reference);
      if (std::ssize(target) > most) {
        target.resize(most);
        cut = 1;
      } else {
        target.push_back(kEndToken);
      }
      most_tokens_ = std::max(most_tokens_, std::ssize(target));
      examples_[part].push_back(PromptAndAnswer(source, std::move(target)));
    }
    return cut;
  }

  // The better of two rules that learn nothing: one answer for all, or the start of the source.
  Floor FindFloor(const ExampleSplits& splits) const {
    if (info_.metric == "loss") {
      return {BigramLoss(examples_[kTrainPart], examples_[kTestPart], *tokenizer()), "bigram"};
    }
    std::vector<JudgedText> judged = judged_[kTestPart];
    Floor floor{.rule = "a common training target"};
    const std::vector<AnswerCount> targets = CountAnswers(splits.parts[kTrainPart]);
    for (const auto& [count, constant] :
         std::span(targets).last(std::min(targets.size(), kConstantsTried))) {
      for (JudgedText& text : judged) text.output = constant;
      floor.score = std::max(floor.score, TextMetric(info_.metric, judged));
    }
    size_t target_tokens = 0;
    for (const TokenExample& example : examples_[kTrainPart]) target_tokens += example.input.size();
    const size_t mean_tokens = target_tokens / examples_[kTrainPart].size();
    for (size_t i = 0; i < judged.size(); ++i) {
      const std::span source(prompts_[kTestPart][i].source);
      judged[i].output = tokenizer()->Decode(source.first(std::min(source.size(), mean_tokens)));
    }
    const double copying = TextMetric(info_.metric, judged);
    return copying > floor.score ? Floor{copying, "the start of the source"} : floor;
  }

  std::array<std::vector<TokenExample>, 3> prompts_;  // by DataPart; none for train
  std::array<std::vector<JudgedText>, 3> judged_;     // likewise, with no outputs yet
  int64_t most_tokens_ = 0;                           // to decode: those of the longest target
};

absl::StatusOr<std::unique_ptr<Task>> Load(const Options& options, const TaskSetting& setting) {
  if (setting.architecture == Architecture::kEncoder) {
    return options.values().Error(
        "seq2seq writes its answer token by token, which an encoder cannot; use an encoder_decoder "
        "or a decoder");
  }
  const ExampleColumns columns{options.Texts("source"), options.Texts("target")};
  ABSL_ASSIGN_OR_RETURN(const auto splits, LoadTokenizedSplits(columns, options, setting));
  return std::make_unique<Seq2SeqTask>(splits, options, setting);
}

const bool kRegistered = RegisterTaskKind({
    .name = "seq2seq",
    .summary = "Translate, summarise or answer a text, by greedy decoding.",
    .options = ExampleOptions(
        {{"source", OptionType::kTextList, "source", "The source's column or columns."},
         {"target", OptionType::kTextList, "target", "The column of each reference."},
         {"length", OptionType::kInt, "64", "The most tokens in a source.", 2, kMaxTextLength},
         {"target_length", OptionType::kInt, "64", "The most tokens in a target.", 1,
          kMaxTextLength},
         {.name = "metric",
          .type = OptionType::kText,
          .fallback = "token_f1",
          .doc = "The main metric.",
          .choices = "exact_match|bleu|rouge1|rouge2|rougeL|token_f1|loss"}},
        "512"),
    .load = Load,
});

}  // namespace
}  // namespace ablate
