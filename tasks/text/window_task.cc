#include "tasks/text/window_task.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "tasks/data/corpus.h"
#include "tasks/data/documents.h"
#include "tasks/text/token_losses.h"
#include "tasks/text/token_stream.h"

namespace ablate {
namespace {

constexpr int64_t kMinWindow = 3;
constexpr int64_t kStretchesInRange = 4;
constexpr int64_t kFloorSampleBytes = 1 << 19;

// Consecutive windows over a sample of one split.
struct Windows {
  std::vector<TokenExample> examples;
  int64_t bytes = 0;
  int64_t tokens = 0;
  int64_t unknown_tokens = 0;
};

class WindowTask final : public TextTask {
 public:
  WindowTask(WindowRule rule, std::shared_ptr<const Tokenizer> tokenizer, SharedText train)
      : TextTask(std::move(tokenizer)),
        rule_(std::move(rule)),
        train_(std::move(train), *this->tokenizer()) {}

  absl::Status Prepare(const Corpus& corpus, const Options& options, const TaskSetting& setting) {
    const Tokens first = train_.From(0, rule_.tokens);
    if (std::ssize(first) < rule_.tokens) {
      return options.Error("data", absl::StrCat("the training text has ", first.size(),
                                                " tokens, and one example needs ", rule_.tokens));
    }
    Random random(0);
    batcher_ = {.architecture = setting.architecture};
    batcher_.longest = batcher_.LengthOf(rule_.make(first, random, *tokenizer()));
    info_.training_length = batcher_.longest;
    if (rule_.extra_test_tokens > 0) info_.trained_up_to = batcher_.longest;
    testing_ = batcher_;
    testing_.longest += rule_.extra_test_tokens;
    info_.shape.max_length = testing_.longest;

    for (const DataPart part : {kValidationPart, kTestPart}) {
      Windows& windows = held_out_[part == kTestPart];
      windows = Cut({corpus.parts[part], *tokenizer()}, options.Int("held_out_bytes"),
                    rule_.tokens + rule_.extra_test_tokens);
      if (windows.unknown_tokens > 0 && tokenizer()->reserved() == 0) {
        return options.Error("special_tokens",
                             absl::StrCat("the ", kDataPartNames[part],
                                          " text has characters that the training text lacks, "
                                          "which needs special_tokens"));
      }
    }
    if (HeldOut(Split::kTest).examples.empty()) {
      return options.Error("data", "the text is too short to hold out a test split");
    }
    if (rule_.extra_test_tokens > 0 &&
        testing_.LengthOf(HeldOut(Split::kTest).examples[0]) < testing_.longest) {
      return options.Error("test_length", "the test split is shorter than test_length");
    }
    Describe(corpus);
    const Windows& test = HeldOut(Split::kTest);
    return CheckUnknownTokens(test.unknown_tokens, test.tokens, "tokens", options);
  }

  Batch TrainingBatch(Random random, int64_t step, int64_t rows) const override {
    random = random.Fork(step);
    std::vector<TokenExample> examples;
    while (std::ssize(examples) < rows) {
      Tokens window = train_.From(random.Below(train_.size()), rule_.tokens);
      if (std::ssize(window) < rule_.tokens) continue;
      examples.push_back(rule_.make(std::move(window), random, *tokenizer()));
    }
    return batcher_.Pack(examples);
  }

  std::vector<Batch> CurveBatches() const override {
    return testing_.PackSample(
        HeldOut(info_.has_validation ? Split::kValidation : Split::kTest).examples);
  }

  Scores Evaluate(Split split, Predictor& model) const override {
    const Windows& windows = HeldOut(split);
    const std::vector<ExampleOutcome> outcomes = testing_.Predict(model, windows.examples);
    if (rule_.extra_test_tokens > 0) return ScoreBeyondTraining(outcomes);
    const OutcomeTally tally = OutcomeTally::Of(outcomes);
    const double loss = tally.MeanLoss();
    Scores scores{.metrics = {{"loss", loss},
                              {"perplexity", std::exp(loss)},
                              {"accuracy", tally.Accuracy()}}};
    if (rule_.scores_bytes) {
      scores.by_length = LossByPosition(outcomes).InStretches(
          std::max<int64_t>(1, batcher_.longest / kStretchesInRange));
      if (const std::optional<double> repeats = LossOnRepeats(windows.examples, outcomes))
        scores.metrics["loss_on_repeats"] = *repeats;
    }
    if (rule_.scores_bytes && train_.has_text() && windows.unknown_tokens == 0) {
      scores.metrics["bits_per_byte"] = loss / std::numbers::ln2 *
                                        static_cast<double>(windows.tokens) /
                                        static_cast<double>(windows.bytes);
    }
    return scores;
  }

  absl::StatusOr<Prompt> EncodePrompt(std::string_view text) const override {
    ABSL_ASSIGN_OR_RETURN(Prompt prompt, TextTask::EncodePrompt(text));
    if (!rule_.scores_bytes) return prompt;
    prompt.input = std::exchange(prompt.source, {});
    prompt.runs_on = true;
    return prompt;
  }

 private:
  const Windows& HeldOut(Split split) const { return held_out_[split == Split::kTest]; }

  // The main loss is that of the positions which training never reached.
  Scores ScoreBeyondTraining(const std::vector<ExampleOutcome>& outcomes) const {
    const LossByPosition losses(outcomes);
    const int64_t trained = batcher_.longest;
    return {{{"loss", losses.Mean(trained, testing_.longest)},
             {"loss_in_range", losses.Mean(0, trained)}},
            losses.InStretches(std::max<int64_t>(1, trained / kStretchesInRange))};
  }

  // The sample is chosen by bytes, so every tokenizer is scored on the same text.
  Windows Cut(const TokenStream& text, int64_t sample_bytes, int64_t window_tokens) const {
    Random random = Random(0).Fork("held out");
    const int64_t passage_bytes = std::max<int64_t>(4096, 32 * window_tokens);
    Windows windows;
    for (const auto& [tokens, bytes] : text.Sample(sample_bytes, passage_bytes)) {
      const int64_t size = std::ssize(tokens);
      windows.bytes += bytes;
      windows.tokens += size;
      windows.unknown_tokens += std::ranges::count(tokens, tokenizer()->unknown());
      for (int64_t at = 0; at + kMinWindow <= size; at += window_tokens - rule_.overlap) {
        const Tokens window(tokens.begin() + at,
                            tokens.begin() + std::min(at + window_tokens, size));
        windows.examples.push_back(rule_.make(window, random, *tokenizer()));
      }
    }
    return windows;
  }

  void Describe(const Corpus& corpus) {
    const Windows& test = HeldOut(Split::kTest);
    info_.metric = "loss";
    const Windows sample = Cut(train_, kFloorSampleBytes, rule_.tokens);
    info_.floor = {BigramLoss(sample.examples, test.examples, *tokenizer()), "bigram"};
    info_.training_tokens =
        std::llround(static_cast<double>(train_.size()) / sample.bytes * sample.tokens);
    info_.has_validation = !HeldOut(Split::kValidation).examples.empty();
    info_.data_hash = corpus.hash;
    info_.notes = corpus.notes;
    if (const int64_t all = TokenStream(corpus.parts[kTestPart], *tokenizer()).size();
        test.bytes < all) {
      info_.notes.push_back(Note::Inform(
          "held_out_sample",
          absl::StrCat("scores are on a fixed ", test.bytes, " of the ", all, " test ",
                       train_.has_text() ? "bytes" : "tokens", " (see held_out_bytes)")));
    }
  }

  WindowRule rule_;
  TokenStream train_;
  Batcher batcher_;
  Batcher testing_;
  std::array<Windows, 2> held_out_;  // validation, test
};

// What the ids in the data must be below.
int64_t IdLimit(const Options& options, const TaskSetting& setting) {
  if (const auto* pretraining = dynamic_cast<const TextTask*>(setting.pretraining)) {
    return pretraining->tokenizer()->size() - pretraining->tokenizer()->reserved();
  }
  return options.Has("vocabulary") ? options.Int("vocabulary") : kMaxVocabulary;
}

}  // namespace

std::vector<OptionSpec> WindowOptions(std::vector<OptionSpec> own) {
  own.push_back({"length", OptionType::kInt, "64", "Tokens of text in an example.", kMinWindow,
                 kMaxTextLength});
  own.push_back({"held_out_bytes", OptionType::kInt, "65536",
                 "The most text to score in each held-out split; of token ids, how many.", 256});
  own.push_back(
      {.name = "text",
       .type = OptionType::kTextList,
       .doc =
           "Of records, the field or fields with the text; `text` or `input_ids` unless given."});
  return TextOptions(std::move(own), "0.05",
                     "bytes (the default), characters, words, sentencepiece, or tokens for ids.");
}

absl::StatusOr<std::unique_ptr<Task>> LoadWindowTask(WindowRule rule, const Options& options,
                                                     const TaskSetting& setting) {
  ABSL_ASSIGN_OR_RETURN(const DataSource source,
                        DataSource::FromOptions(options, setting.folder, setting.old_data_rules));
  ABSL_ASSIGN_OR_RETURN(const std::string kind, TokenizerKind(options, setting, "bytes"));
  CorpusRequest request;
  if (options.Has("text")) request.fields = options.Texts("text");
  if (kind == "tokens") {
    request.id_limit = IdLimit(options, setting);
    if (rule.scores_bytes) rule.reserved = 0;  // it needs none, so the ids stay as they are
  }
  ABSL_ASSIGN_OR_RETURN(Corpus corpus, LoadCorpus(source, request));
  const SharedText& train = corpus.parts[kTrainPart];
  ABSL_ASSIGN_OR_RETURN(
      auto tokenizer,
      ObtainTokenizer(options, setting, {kind, corpus.largest_id + 1, rule.reserved}, train.view(),
                      corpus.cache_folder));
  if (kind == "tokens" && !options.Has("vocabulary") && setting.pretraining == nullptr) {
    corpus.notes.push_back(Note::Inform(
        "largest_id", absl::StrCat("the largest id is ", corpus.largest_id,
                                   "; if its tokenizer has more, say so with `vocabulary`")));
  }
  auto task = std::make_unique<WindowTask>(std::move(rule), std::move(tokenizer), train);
  ABSL_RETURN_IF_ERROR(task->Prepare(corpus, options, setting));
  return task;
}

}  // namespace ablate
