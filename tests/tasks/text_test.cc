#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <set>

#include "absl/strings/str_cat.h"
#include "tasks/text/text_task.h"
#include "tests/tasks/support.h"

namespace ablate {
namespace {

const Tokenizer& TokenizerOf(const Task& task) {
  return *dynamic_cast<const TextTask&>(task).tokenizer();
}

// Consecutive numbers, so that a window tells where it came from.
std::string Counting() {
  std::string text;
  for (int i = 1000; i < 3000; ++i) absl::StrAppend(&text, i, " ");
  WriteScratch("counting.txt", text);
  return text;
}

TEST(LanguageModelTest, TargetsAreTheNextTokensAndSplitsKeepApart) {
  const std::string text = Counting();
  for (const auto architecture : {Architecture::kDecoder, Architecture::kEncoderDecoder}) {
    const auto task = MakeTask("language_model", "data: counting.txt, length: 20", architecture);
    const auto expect_within = [&](const Batch& batch, size_t begin, size_t end) {
      for (auto [tokens, targets] : RowsOf(batch)) {
        if (tokens.size() < 20) continue;
        EXPECT_EQ(std::ranges::count(targets, kUnscored), batch.source.rows() > 0 ? 10 : 0);
        tokens.push_back(targets.back());
        EXPECT_TRUE(std::equal(targets.begin() + 10, targets.end(), tokens.begin() + 11));
        const size_t place = text.find(TokenizerOf(*task).Decode(tokens));
        EXPECT_TRUE(place >= begin && place <= end - 21) << place;
      }
    };
    expect_within(task->TrainingBatch(Random(0), 0, 2000), 0, 9000);
    for (const auto& [split, begin] : {std::pair(Split::kValidation, 9000), {Split::kTest, 9500}}) {
      ScriptedModel model(*task);
      task->Evaluate(split, model);
      for (const Batch& batch : model.seen) expect_within(batch, begin, begin + 500);
    }
  }
}

TEST(LanguageModelTest, ScoresEveryTestTokenOnceAndConvertsToBitsPerByte) {
  const std::string test = MadeUpProse(50, 1) + "end";
  WriteScratch("prose.txt", MadeUpProse(500));
  WriteScratch("prose_test.txt", test);
  for (const std::string tokenizer : {"bytes", "characters", "words", "sentencepiece"}) {
    const auto task = MakeTask(
        "language_model",
        "data: {train: prose.txt, test: prose_test.txt}, length: 7, tokenizer: " + tokenizer);
    ScriptedModel model(*task);
    const Scores scores = task->Evaluate(Split::kTest, model);
    int64_t scored = 0;
    for (const Batch& batch : model.seen) scored += batch.CountScored();
    const double tokens = std::ssize(TokenizerOf(*task).Encode(test));
    EXPECT_NEAR(scored, tokens - 1.5, 0.5);  // not the first, nor a last one left alone
    EXPECT_DOUBLE_EQ(scores.metrics.at("perplexity"), std::numbers::e);
    const Tokenizer& own = TokenizerOf(*task);
    const bool all_known = std::ranges::count(own.Encode(test), own.unknown()) == 0;
    ASSERT_EQ(all_known, tokenizer == "bytes" || tokenizer == "sentencepiece");
    ASSERT_EQ(scores.metrics.contains("bits_per_byte"), all_known)
        << "an unknown word costs too little";
    if (!all_known) continue;
    EXPECT_DOUBLE_EQ(scores.metrics.at("bits_per_byte"),
                     tokens * std::numbers::log2e / test.size());
  }
}

TEST(LanguageModelTest, TheFloorOfAMarkovChainIsItsEntropy) {
  Random random(0);
  std::string text = "a";
  for (int i = 0; i < 200000; ++i)
    text += static_cast<char>('a' + (text.back() + random.Below(2)) % 4);
  WriteScratch("chain.txt", text);
  EXPECT_NEAR(MakeTask("language_model", "data: chain.txt")->info().floor.score, std::log(2),
              0.005);
}

TEST(LanguageModelTest, WithoutSpecialTokensTheAlphabetIsTheVocabulary) {
  const std::string options = "data: counting.txt, tokenizer: characters, special_tokens: false";
  const std::string text = Counting();
  EXPECT_EQ(MakeTask("language_model", options)->info().shape.vocabulary, 11);
  WriteScratch("counting.txt", text + "x");
  EXPECT_SAYS(Refusal("language_model", options), "characters that the training text lacks");
}

TEST(MaskedLmTest, MasksAsBertDoes) {
  const std::string text = Counting();
  const auto task = MakeTask("masked_lm", "data: counting.txt, length: 40", Architecture::kEncoder);
  double masked = 0;
  double kept = 0;
  for (auto [tokens, targets] : RowsOf(task->TrainingBatch(Random(0), 0, 500))) {
    EXPECT_EQ(std::ranges::count(targets, kUnscored), 34);
    for (size_t i = 0; i < tokens.size(); ++i) {
      if (targets[i] == kUnscored) continue;
      masked += tokens[i] == kFirstMaskToken ? 1 : 0;
      kept += tokens[i] == targets[i] ? 1 : 0;
      tokens[i] = targets[i];
    }
    EXPECT_LT(text.find(TokenizerOf(*task).Decode(tokens)), 9000);
  }
  EXPECT_NEAR(masked / 3000, 0.8, 0.03);
  EXPECT_NEAR(kept / 3000, 0.1, 0.02);
}

TEST(SpanCorruptionTest, PuttingTheSpansBackGivesTheText) {
  const std::string text = Counting();
  for (const auto architecture : {Architecture::kDecoder, Architecture::kEncoderDecoder}) {
    const auto task = MakeTask("span_corruption", "data: counting.txt, length: 60", architecture);
    const int32_t reserved = TokenizerOf(*task).reserved();
    for (auto [tokens, targets] : RowsOf(task->TrainingBatch(Random(0), 0, 50))) {
      std::erase(targets, kUnscored);
      ASSERT_EQ(targets.size(), 9 + 3 + 1);
      EXPECT_EQ(targets.back(), kEndToken);
      Tokens restored;
      for (const int32_t token :
           std::span(tokens.begin(), std::ranges::find(tokens, kSeparatorToken))) {
        if (token >= reserved) {
          restored.push_back(token);
          continue;
        }
        auto next = std::ranges::find(targets, token);
        while (*++next >= reserved) restored.push_back(*next);
      }
      EXPECT_EQ(restored.size(), 60);
      EXPECT_LT(text.find(TokenizerOf(*task).Decode(restored)), 9000);
    }
  }
}

TEST(ClassificationTest, ScoresAndCountsWhatItCannotUse) {
  WriteScratch("pets.csv",
               "text,label\nwoof a,dog\nwoof b,dog\nwoof c,dog\nmew a,cat\nmew b,cat\n,cat\n");
  WriteScratch("pets_test.csv",
               "text,label\nwoof a,dog\nmew x,cat\nmew mew mew mew mew,cat\nwoof z,fox\n");
  for (const Architecture architecture : kAllArchitectures) {
    const auto task = MakeTask("classification",
                               "data: {train: pets.csv, test: pets_test.csv, overlap: keep}, "
                               "length: 4, validation_share: 0",
                               architecture);
    EXPECT_EQ(task->info().shape.outputs, 2);
    EXPECT_FALSE(task->info().has_validation);
    EXPECT_EQ(task->info().floor.score, 0.5);
    ScriptedModel model(*task);
    const int32_t woof = TokenizerOf(*task).Encode("woof")[0];
    model.answer = [&](const Tokens& row) { return Tokens{row[0] == woof ? 0 : 1}; };
    const Scores scores = task->Evaluate(Split::kTest, model);
    EXPECT_EQ(scores.metrics.at("accuracy"), 0.75);
    EXPECT_DOUBLE_EQ(scores.metrics.at("macro_f1"), (2.0 / 3 + 1 + 0) / 3);
    for (const char* note :
         {"dropped 1 of 6 rows for lack of a text or a label, the first at line 7",
          "1 of 4 test rows also occur in train", "such as 'fox'",
          "2 classes in train: 'cat' (2), 'dog' (3)", "and 1 of 4 test rows",
          "2 of 9 test tokens are outside"}) {
      EXPECT_SAYS(NotesOf(*task), note);
    }
  }
}

TEST(ClassificationTest, APairLosesItsLongerTextFirst) {
  WriteScratch("pairs.csv", "a,b,label\nabcdefgh,xy,1\nab,stuvwxyz,0\n");
  const auto task =
      MakeTask("classification",
               "data: {train: pairs.csv, test: pairs.csv, overlap: keep}, text: [a, b], length: 8, "
               "tokenizer: bytes, validation_share: 0");
  std::set<std::string> rows;
  for (const SeenRow& row : RowsOf(task->TrainingBatch(Random(0), 0, 2), Prediction::kClass)) {
    rows.insert(TokenizerOf(*task).Decode(row.tokens));
  }
  EXPECT_EQ(rows, (std::set<std::string>{"abcd\uFFFDxy\uFFFD", "ab\uFFFDstuv\uFFFD"}));
}

void WriteEchoes() {
  std::string rows;
  for (int i = 100; i < 200; ++i) {
    absl::StrAppend(&rows, R"({"source": "say )", i, R"(", "target": ["other", "it is )", i,
                    "\"]}\n");
  }
  WriteScratch("echo.jsonl", rows);
}

TEST(Seq2SeqTest, ScoresWhatIsDecodedAgainstEveryReference) {
  WriteEchoes();
  for (const auto architecture : {Architecture::kDecoder, Architecture::kEncoderDecoder}) {
    const auto task = MakeTask("seq2seq", "data: echo.jsonl, tokenizer: bytes", architecture);
    const Tokenizer& tokenizer = TokenizerOf(*task);
    ScriptedModel model(*task);
    EXPECT_EQ(task->Evaluate(Split::kTest, model).metrics.at("exact_match"), 0);
    for (const SeenRow& row : RowsOf(model.seen[0])) {
      EXPECT_EQ(row.tokens.size(), 8) << "the prompt is the source and a separator";
    }
    model.answer = [&](const Tokens& row) {
      return tokenizer.Encode("it is " + tokenizer.Decode(row).substr(4, 3));
    };
    EXPECT_EQ(task->Evaluate(Split::kTest, model).metrics.at("exact_match"), 1);
    EXPECT_EQ(task->info().floor.score, 1) << "'other' is always right";
  }
}

TEST(Seq2SeqTest, AnEpochShowsEachReferenceOnce) {
  WriteEchoes();
  const auto task = MakeTask("seq2seq", "data: echo.jsonl, tokenizer: bytes");
  std::map<Tokens, int> visits;
  for (int step = 0; step < 32; ++step) {
    for (auto [tokens, targets] : RowsOf(task->TrainingBatch(Random(4), step, 10))) {
      EXPECT_EQ(targets.back(), kEndToken);
      EXPECT_TRUE(std::equal(tokens.begin() + 8, tokens.end(), targets.begin() + 7));
      ++visits[tokens];
    }
  }
  EXPECT_EQ(visits.size(), 160);
  for (const auto& [row, count] : visits) EXPECT_EQ(count, 2);
}

TEST(TransferTest, FineTuningKeepsThePretrainingVocabulary) {
  WriteEchoes();
  WriteScratch("prose.txt", "say other, say other\n" + MadeUpProse(500));
  const auto both = Architecture::kEncoderDecoder;
  const auto first = MakeTask("span_corruption", "data: prose.txt, tokenizer: words", both);
  const auto second = MakeTask("seq2seq", "data: echo.jsonl", both, first.get());
  EXPECT_EQ(&TokenizerOf(*second), &TokenizerOf(*first));
  EXPECT_EQ(second->info().shape.vocabulary, first->info().shape.vocabulary);

  EXPECT_SAYS(Refusal("seq2seq", "data: echo.jsonl, tokenizer: bytes", both, first.get()),
              "uses words");
  EXPECT_SAYS(Refusal("seq2seq", "data: echo.jsonl", both, MakeTask("copy", "").get()),
              "another text task");
  const auto bare = MakeTask("language_model", "data: prose.txt, special_tokens: false");
  EXPECT_SAYS(Refusal("seq2seq", "data: echo.jsonl", both, bare.get()), "4 special tokens");
}

TEST(TextTaskTest, RefusesWhatHasNoMeaning) {
  Counting();
  WriteEchoes();
  const auto encoder = Architecture::kEncoder;
  EXPECT_SAYS(Refusal("language_model", "data: counting.txt", encoder), "suite.yaml:1: an encoder");
  EXPECT_SAYS(Refusal("span_corruption", "data: counting.txt", encoder), "use masked_lm");
  EXPECT_SAYS(Refusal("seq2seq", "data: echo.jsonl", encoder), "an encoder cannot");
  EXPECT_SAYS(Refusal("masked_lm", "data: counting.txt"), "architecture: encoder");
  EXPECT_SAYS(Refusal("language_model", "data: counting.txt, length: 9500"), "has 9000 tokens");
  EXPECT_SAYS(Refusal("language_model", "data: counting.txt, vocabulary: 9"), "has no effect");
  EXPECT_SAYS(Refusal("classification", "data: echo.jsonl, text: target, label: source"),
              "are not classes");
  EXPECT_SAYS(Refusal("classification", "data: echo.jsonl, text: source, label: target"),
              "echo.jsonl:1: this row has several labels");
}

// Its loss at a position is that position's number.
class PositionModel final : public Predictor {
 public:
  Predictions Predict(const Batch& batch) override {
    Predictions predictions = {.choices = Tokens(batch.targets.size())};
    for (int64_t i = 0; i < std::ssize(batch.targets); ++i) {
      predictions.losses.push_back(static_cast<float>(i % batch.input.length));
    }
    return predictions;
  }
  std::vector<Tokens> Generate(const Batch&, int64_t, int32_t) override { return {}; }
};

TEST(LanguageModelTest, ATestLengthScoresThePositionsBeyondTraining) {
  WriteScratch("longer.txt", MadeUpProse(2000));
  const auto task = MakeTask("language_model", "data: longer.txt, length: 8, test_length: 12");
  EXPECT_EQ(task->TrainingBatch(Random(0), 0, 2).input.length, 8);
  EXPECT_EQ(task->info().shape.max_length, 12);
  EXPECT_EQ(task->info().trained_up_to, 8);
  PositionModel model;
  const Scores scores = task->Evaluate(Split::kTest, model);
  EXPECT_NEAR(scores.metrics.at("loss"), 9.5, 0.01);
  EXPECT_NEAR(scores.metrics.at("loss_in_range"), 3.5, 0.01);
  EXPECT_NEAR(scores.by_length.at(10), 8.5, 0.01);
  EXPECT_SAYS(Refusal("language_model", "data: longer.txt, test_length: 12"), "at least length");
  EXPECT_SAYS(Refusal("language_model", "data: longer.txt, test_length: 99999"), "is shorter");
}

}  // namespace
}  // namespace ablate
