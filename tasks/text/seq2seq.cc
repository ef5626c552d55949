// Writes a target text for a source text: translation, summarisation, question answering. It trains
// on every reference, and is scored on greedy decoding against the references as they were written.

#include <algorithm>
#include <map>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "tasks/metrics/text_metrics.h"
#include "tasks/text/ceiling.h"
#include "tasks/text/example_task.h"

namespace ablate {
namespace {

// The floor tries so many of the commonest training targets as a constant answer.
constexpr size_t kConstantsTried = 8;

class Seq2SeqTask final : public ExampleTask {
 public:
  Seq2SeqTask(const TokenizedSplits& splits, const Options& options, const TaskSetting& setting)
      : ExampleTask(splits, options, {.architecture = setting.architecture}),
        length_(options.Int("length")),
        target_length_(options.Int("target_length")) {}

  absl::Status Prepare(const Options& options) {
    ABSL_RETURN_IF_ERROR(EncodeSplits(options, absl::StrCat(length_, " ", target_length_)));
    most_tokens_ = std::ranges::max(tallies_, {}, &Tally::longest_target).longest_target;
    int64_t longest_source = 0;
    std::vector<std::string> references;
    for (const DataPart part : {kValidationPart, kTestPart}) {
      size_t row = 0;
      for (int64_t i = 0; i < texts_.parts[part].size(); ++i) {
        const std::vector<std::string> own = texts_.parts[part][i].answers;
        const Tokens& source = examples_[part][row].source;
        row += own.size();
        longest_source = std::max(longest_source, std::ssize(source));
        prompts_[part].push_back({.source = source, .input = {kSeparatorToken}});
        judged_[part].push_back({.references = own});
        references.insert(references.end(), own.begin(), own.end());
      }
    }
    FitLengths(testing_.LengthOf(longest_source, 1 + most_tokens_));
    AdoptScript(Script::Of(references));
    info_.floor = FindFloor();
    return CheckCeiling(options);
  }

  Scores Evaluate(Split split, Predictor& model) const override {
    const DataPart part = PartOf(split);
    const std::vector<Tokens> outputs = testing_.Generate(model, prompts_[part], most_tokens_);
    std::vector<JudgedText> judged = judged_[part];
    for (size_t i = 0; i < judged.size(); ++i) judged[i].output = tokenizer()->Decode(outputs[i]);
    Scores scores{.metrics = TextMetrics(judged, script_)};
    scores.metrics["loss"] = OutcomeTally::Of(testing_.Predict(model, examples_[part])).MeanLoss();
    return scores;
  }

 private:
  // A target that is cut has no end token.
  EncodedExample Encode(const TextExample& example) const override {
    EncodedExample encoded;
    const Tokens source = EncodeTexts(example, length_, encoded.text_cut);
    for (const std::string& reference : example.answers) {
      Tokens target = tokenizer()->Encode(reference);
      if (std::ssize(target) > target_length_) {
        target.resize(target_length_);
        encoded.target_cut = true;
      } else {
        target.push_back(kEndToken);
      }
      encoded.rows.push_back(PromptAndAnswer(source, std::move(target)));
    }
    return encoded;
  }

  void AdoptScript(Script script) {
    script_ = script;
    if (!script.beyond_ascii) return;
    info_.notes.push_back(Note::Inform(
        "script",
        script.unspaced
            ? "the references are written without spaces, so BLEU, ROUGE and token F1 count "
              "characters"
            : "the references are not in ASCII, so ROUGE's words have the letters of any "
              "alphabet"));
  }

  double Score(std::span<const JudgedText> judged) const {
    return TextMetric(info_.metric, judged, script_);
  }

  absl::Status CheckCeiling(const Options& options) {
    if (info_.metric == "loss") return CheckUnknownTargets(options);
    const std::optional<LowCeiling> low =
        FindLowCeiling(judged_[kTestPart], info_.metric, script_, *tokenizer(), target_length_);
    if (low && low->is_hopeless) return options.Error(low->option, low->message);
    if (low)
      info_.notes.push_back(
          {.code = "low_ceiling", .severity = low->severity, .text = low->message});
    return absl::OkStatus();
  }

  // An unknown target is easy to predict, so it lowers the loss.
  absl::Status CheckUnknownTargets(const Options& options) {
    int64_t unknown = 0;
    int64_t all = 0;
    for (const TokenExample& example : examples_[kTestPart]) {
      unknown += std::ranges::count(example.targets, kUnknownToken);
      all += std::ssize(example.targets) - std::ranges::count(example.targets, kEndToken);
    }
    return CheckUnknownTokens(unknown, all, "target tokens", options);
  }

  std::vector<std::string> CommonestTargets() const {
    std::map<std::string, int64_t> counts;
    for (const int64_t index : TrainingSample()) {
      const TextExample example = texts_.parts[kTrainPart][index];
      for (const std::string& answer : example.answers) ++counts[answer];
    }
    std::vector<std::pair<int64_t, std::string_view>> ranked;
    ranked.reserve(counts.size());
    for (const auto& [answer, count] : counts) ranked.emplace_back(count, answer);
    std::ranges::sort(ranked);
    std::vector<std::string> targets;
    for (const auto& [count, answer] :
         std::span(ranked).last(std::min(ranked.size(), kConstantsTried))) {
      targets.emplace_back(answer);
    }
    return targets;
  }

  // The better of two rules that learn nothing: one answer for all, or the start of the source.
  Floor FindFloor() const {
    if (info_.metric == "loss") {
      return {BigramLoss(examples_[kTrainPart], examples_[kTestPart], *tokenizer()), "bigram"};
    }
    std::vector<JudgedText> judged = judged_[kTestPart];
    Floor floor{.rule = "a common training target"};
    for (const std::string& constant : CommonestTargets()) {
      for (JudgedText& text : judged) text.output = constant;
      floor.score = std::max(floor.score, Score(judged));
    }
    const size_t mean_tokens =
        tallies_[kTrainPart].input_tokens / texts_.parts[kTrainPart].CountAnswers();
    for (size_t i = 0; i < judged.size(); ++i) {
      const std::span source(prompts_[kTestPart][i].source);
      judged[i].output = tokenizer()->Decode(source.first(std::min(source.size(), mean_tokens)));
    }
    const double copying = Score(judged);
    return copying > floor.score ? Floor{copying, "the start of the source"} : floor;
  }

  int64_t length_;
  int64_t target_length_;
  Script script_;
  std::array<std::vector<TokenExample>, 3> prompts_;  // by DataPart; none for train
  std::array<std::vector<JudgedText>, 3> judged_;     // likewise, with no outputs yet
  int64_t most_tokens_ = 0;                           // to decode: those of the longest target
};

absl::StatusOr<std::unique_ptr<Task>> LoadSeq2Seq(const Options& options,
                                                  const TaskSetting& setting) {
  if (setting.architecture == Architecture::kEncoder) {
    return options.values().Error(
        "seq2seq writes its answer token by token, which an encoder cannot; use an encoder_decoder "
        "or a decoder");
  }
  const ExampleColumns columns{options.Texts("source"), options.Texts("target")};
  ABSL_ASSIGN_OR_RETURN(const auto splits, LoadTokenizedSplits(columns, options, setting));
  auto task = std::make_unique<Seq2SeqTask>(splits, options, setting);
  ABSL_RETURN_IF_ERROR(task->Prepare(options));
  return task;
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
    .load = LoadSeq2Seq,
});

}  // namespace
}  // namespace ablate
