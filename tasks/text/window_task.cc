#include "tasks/text/window_task.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "tasks/data/corpus.h"

namespace ablate {
namespace {

constexpr int64_t kMinWindow = 3;
constexpr int64_t kStretchesInRange = 4;
constexpr size_t kFloorSampleBytes = 1 << 19;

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
      : TextTask(std::move(tokenizer)), rule_(std::move(rule)), train_(std::move(train)) {}

  absl::Status Prepare(const Corpus& corpus, const Options& options, const TaskSetting& setting) {
    const Tokens first = tokenizer()->EncodeFrom(train_.view(), 0, rule_.tokens);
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
      windows = Cut(corpus.parts[part].view(), options.Int("held_out_bytes"),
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
    return absl::OkStatus();
  }

  Batch TrainingBatch(Random random, int64_t step, int64_t rows) const override {
    random = random.Fork(step);
    std::vector<TokenExample> examples;
    while (std::ssize(examples) < rows) {
      const int64_t offset = random.Below(std::ssize(train_.view()));
      Tokens window = tokenizer()->EncodeFrom(train_.view(), offset, rule_.tokens);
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
    if (rule_.extra_test_tokens > 0) return ScoreByPosition(windows, model);
    const OutcomeTally tally = OutcomeTally::Of(testing_.Predict(model, windows.examples));
    const double loss = tally.MeanLoss();
    Scores scores{.metrics = {{"loss", loss},
                              {"perplexity", std::exp(loss)},
                              {"accuracy", tally.Accuracy()}}};
    if (rule_.scores_bytes) {
      scores.metrics["bits_per_byte"] = loss / std::numbers::ln2 *
                                        static_cast<double>(windows.tokens) /
                                        static_cast<double>(windows.bytes);
    }
    return scores;
  }

 private:
  const Windows& HeldOut(Split split) const { return held_out_[split == Split::kTest]; }

  // The main loss is that of the positions which training never reached.
  Scores ScoreByPosition(const Windows& windows, Predictor& model) const {
    std::vector<double> losses(testing_.longest);
    std::vector<double> counts(testing_.longest);
    for (const ExampleOutcome& outcome : testing_.Predict(model, windows.examples)) {
      for (size_t t = 0; t < outcome.losses.size(); ++t) {
        losses[t] += outcome.losses[t];
        ++counts[t];
      }
    }
    const auto mean = [&](int64_t begin, int64_t end) {
      return std::accumulate(losses.begin() + begin, losses.begin() + end, 0.0) /
             std::accumulate(counts.begin() + begin, counts.begin() + end, 0.0);
    };
    const int64_t trained = batcher_.longest;
    Scores scores{.metrics = {{"loss", mean(trained, testing_.longest)},
                              {"loss_in_range", mean(0, trained)}}};
    const int64_t stretch = std::max<int64_t>(1, trained / kStretchesInRange);
    for (int64_t begin = 0; begin < testing_.longest; begin += stretch) {
      const int64_t end = std::min(begin + stretch, testing_.longest);
      scores.by_length[end] = mean(begin, end);
    }
    return scores;
  }

  // The sample is chosen by bytes, so every tokenizer is scored on the same text.
  Windows Cut(std::string_view text, size_t sample_bytes, int64_t window_tokens) const {
    Random random = Random(0).Fork("held out");
    const size_t passage_bytes = std::max<int64_t>(4096, 32 * window_tokens);
    Windows windows;
    for (const std::string_view passage : SamplePassages(text, sample_bytes, passage_bytes)) {
      const Tokens tokens = tokenizer()->Encode(passage);
      const int64_t size = std::ssize(tokens);
      windows.bytes += std::ssize(passage);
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
    info_.floor = {BigramLoss(Cut(train_.view(), kFloorSampleBytes, rule_.tokens).examples,
                              test.examples, *tokenizer()),
                   "bigram"};
    info_.has_validation = !HeldOut(Split::kValidation).examples.empty();
    info_.data_hash = corpus.hash;
    info_.notes = corpus.notes;
    if (const auto all = std::ssize(corpus.parts[kTestPart].view()); test.bytes < all) {
      info_.notes.push_back(absl::StrCat("scores are on a fixed ", test.bytes, " of the ", all,
                                         " test bytes (see held_out_bytes)"));
    }
    NoteUnknownTokens(test.unknown_tokens, test.tokens);
  }

  WindowRule rule_;
  SharedText train_;
  Batcher batcher_;
  Batcher testing_;
  std::array<Windows, 2> held_out_;  // validation, test
};

}  // namespace

std::vector<OptionSpec> WindowOptions(std::vector<OptionSpec> own) {
  own.push_back({"length", OptionType::kInt, "64", "Tokens of text in an example.", kMinWindow,
                 kMaxTextLength});
  own.push_back({"held_out_bytes", OptionType::kInt, "65536",
                 "The most text to score in each held-out split.", 256});
  return TextOptions(std::move(own), "0.05", "How text becomes tokens; bytes unless given.");
}

absl::StatusOr<std::unique_ptr<Task>> LoadWindowTask(WindowRule rule, const Options& options,
                                                     const TaskSetting& setting) {
  ABSL_ASSIGN_OR_RETURN(const DataSource source, DataSource::FromOptions(options, setting.folder));
  ABSL_ASSIGN_OR_RETURN(const Corpus corpus, LoadCorpus(source));
  const SharedText& train = corpus.parts[kTrainPart];
  ABSL_ASSIGN_OR_RETURN(
      auto tokenizer, ObtainTokenizer(options, setting,
                                      {.kind = "bytes", .reserved = rule.reserved}, train.view()));
  auto task = std::make_unique<WindowTask>(std::move(rule), std::move(tokenizer), train);
  ABSL_RETURN_IF_ERROR(task->Prepare(corpus, options, setting));
  return task;
}

}  // namespace ablate
