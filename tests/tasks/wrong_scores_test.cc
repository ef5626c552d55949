// Data that could give a wrong score without a word. Each folder in cases/ stands for a kind.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tasks/metrics/text_metrics.h"
#include "tasks/text/text_task.h"
#include "tests/tasks/support.h"

namespace ablate {
namespace {

// In `options`, @ is the case's folder.
std::string InCase(std::string_view name, std::string_view options) {
  return absl::StrReplaceAll(options, {{"@", TestFile(absl::StrCat("cases/", name, "/"))}});
}

TEST(OverlapTest, AHeldOutFileIsNeverTrainedOn) {
  const auto options = [](std::string_view data) {
    return InCase("text_test_in_train", absl::StrCat("validation_share: 0, data: ", data));
  };
  const auto leaky = MakeTask("language_model", options("{train: @texts/, test: @texts/c.txt}"));
  EXPECT_SAYS(NotesOf(*leaky), "left c.txt out of train");
  const auto clean = [&](std::string_view train) {
    const std::string data = absl::StrCat("{train: [", train, "], test: @texts/c.txt}");
    return Fingerprint(*MakeTask("language_model", options(data)));
  };
  EXPECT_THAT(Fingerprint(*leaky), testing::AnyOf(clean("@texts/a.txt, @texts/b.txt"),
                                                  clean("@texts/b.txt, @texts/a.txt")));
  for (const char* data : {"{train: @texts/a.txt, test: @texts/../texts/a.txt}",
                           "{train: @texts, validation: @texts, test: @texts}"}) {
    EXPECT_SAYS(Refusal("language_model", options(data)), "both trained on and held out");
  }
}

TEST(ReferencesTest, RowsWithOneSourceAreOneExample) {
  const auto load = [](std::string_view test) {
    return MakeTask(
        "seq2seq",
        InCase("references_in_rows",
               absl::StrCat("metric: bleu, validation_share: 0, data: {train: @train.csv, test: @",
                            test, "}")));
  };
  const auto rows = load("test.csv");
  const auto grouped = load("test.jsonl");
  EXPECT_EQ(rows->info().data_hash, grouped->info().data_hash);
  EXPECT_EQ(Fingerprint(*rows), Fingerprint(*grouped));
  EXPECT_SAYS(NotesOf(*rows), "against all its references");
}

TEST(ScriptTest, MetricsSeeTheWordsOfAnyScript) {
  const auto score = [](std::string_view metric, const std::string& output,
                        const std::string& reference) {
    return TextMetric(metric, {{{output, {reference}}}}, Script::Of({&reference, 1}));
  };
  EXPECT_EQ(score("rougeL", "Вот наш синий мяч!", "вот наш синий зонт"), 0.75);
  EXPECT_EQ(score("rouge1", "नीली किताब", "नीली कलम"), 0.5);
  EXPECT_EQ(score("token_f1", "あおいかさ", "あかいかさ"), 0.8);
  EXPECT_EQ(score("token_f1", "这是 蓝色 的 包", "这是 蓝色 的 垫"), 0.75) << "already segmented";
  EXPECT_NEAR(score("bleu", "这是蓝色的包。", "这是蓝色的垫。"), 64.34588841607616, 1e-9)
      << "as sacreBLEU's zh";

  for (const auto& [options, note] : {std::pair("target: ru, metric: rougeL", "any alphabet"),
                                      {"target: zh, metric: bleu", "count characters"}}) {
    const auto task = MakeTask(
        "seq2seq", InCase("non_latin_metrics", absl::StrCat(options, ", data: {path: @data.csv}")));
    EXPECT_SAYS(NotesOf(*task), note);
    EXPECT_GT(task->info().floor.score, 0.3) << "a constant answer shares most words";
  }
}

TEST(CeilingTest, ATaskOnWhichNoModelCanScoreIsRefused) {
  std::string table = "source,word,rare,long,half\n";
  int row = 0;
  for (const std::string_view line : absl::StrSplit(MadeUpProse(2000), '\n', absl::SkipEmpty())) {
    ++row;
    absl::StrAppend(&table, line, ",w", row % 3, ",w", row, ",", line, ",w", row % 2 * row, "\n");
  }
  WriteScratch("ceiling.csv", table);
  const auto refusal = [](std::string_view options) {
    return Refusal("seq2seq", absl::StrCat("data: ceiling.csv, test_share: 0.2, ", options));
  };
  EXPECT_EQ(refusal("target: word"), "loaded");
  EXPECT_SAYS(refusal("target: word, metric: bleu"),
              "only 0 of 100 in bleu, because they have too few words");
  EXPECT_SAYS(refusal("target: rare"), "the vocabulary lacks their words");
  EXPECT_EQ(refusal("target: rare, tokenizer: bytes"), "loaded");
  EXPECT_SAYS(refusal("target: long, target_length: 2, metric: exact_match"),
              "raise `target_length`");
  EXPECT_SAYS(refusal("target: rare, metric: loss"), "test target tokens are outside");
  EXPECT_SAYS(refusal("source: rare, target: word"), "test tokens are outside");
  EXPECT_SAYS(NotesOf(*MakeTask("seq2seq", "data: ceiling.csv, test_share: 0.2, target: half")),
              "would score only");
}

TEST(GuessedFormatTest, RecordsAreReadByField) {
  const auto seen = [](std::string_view data) {
    return Fingerprint(*MakeTask("language_model", InCase("jsonl_as_running_text", data)));
  };
  EXPECT_EQ(seen("data: @corpus.jsonl"), seen("data: @corpus.parquet"));
  EXPECT_NE(seen("data: @corpus.jsonl"), seen("data: {path: @corpus.jsonl, format: text}"));
  const auto task =
      MakeTask("language_model",
               InCase("jsonl_as_running_text", "tokenizer: characters, data: @corpus.jsonl"));
  EXPECT_EQ(std::ranges::count(dynamic_cast<TextTask&>(*task).tokenizer()->pieces(), "{"), 0);

  WriteScratch("code/main.js", MadeUpProse(99));
  WriteScratch("code/package.json", R"({"name": "code"})");
  EXPECT_SAYS(NotesOf(*MakeTask("language_model", "data: code")), "package.json lies among texts");
  WriteScratch("table.txt", "id,text\n" + MadeUpProse(99));
  EXPECT_SAYS(Refusal("language_model", "data: table.txt"), "looks like a table");
  EXPECT_EQ(Refusal("language_model", "data: {path: table.txt, format: text}"), "loaded");
  WriteScratch("prose.txt", MadeUpProse(30, 4) +
                                absl::StrReplaceAll(MadeUpProse(30), {{"a ", "a"}, {"o ", "o"}}));
  EXPECT_SAYS(Refusal("classification", "data: prose.txt"), "too various for labels");
}

TEST(GuessedFormatTest, RefusalsPointTheRightWay) {
  const auto refusal = [](std::string_view kind, std::string_view options) {
    return Refusal(kind, InCase("misleading_refusals", options));
  };
  EXPECT_SAYS(
      refusal("seq2seq", "source: [question, context], target: answers, data: @nested.json"),
      "nested under 'data'; put `records: data.paragraphs.qas` under `data`");
  EXPECT_SAYS(refusal("seq2seq",
                      "source: context, target: answers, data: {path: @nested.json, records: "
                      "data.paragraphs.qas}"),
              "name one of their fields: answers.text, answers.answer_start");
  EXPECT_EQ(refusal("seq2seq", "source: messages, target: messages, data: @chat.jsonl"), "loaded");
  EXPECT_EQ(refusal("classification", "data: @shard.parquet"), "loaded");
  EXPECT_SAYS(refusal("language_model", "data: @train.bin"), "`tokenizer: tokens`");
  EXPECT_EQ(refusal("language_model", "data: @train.bin, tokenizer: tokens"), "loaded");
  EXPECT_SAYS(refusal("classification", "text: 2, label: 1, data: @noheader.csv"),
              "`header: false`");
  EXPECT_EQ(refusal("classification",
                    "validation_share: 0, tokenizer: bytes, data: {train: @reviews, test: "
                    "@reviews, overlap: keep}"),
            "loaded");
  WriteScratch("book.xlsx", {"PK\3\4\0\0", 6});
  EXPECT_SAYS(Refusal("classification", "data: book.xlsx"), "save it as CSV");
}

// A header and 100 rows, in which # stands for the row's number.
std::string Rows(std::string_view name, std::string header, std::string_view row) {
  for (int i = 0; i < 100; ++i) header += absl::StrReplaceAll(row, {{"#", absl::StrCat(i)}}) + "\n";
  return WriteScratch(name, header);
}

std::string Notes(std::string_view kind, std::string_view data, std::string_view more = "") {
  return NotesOf(*MakeTask(kind, absl::StrCat("length: 8, data: ", data, more)));
}

TEST(OddFieldsTest, WhatIsNoTextIsRefusedUnlessTheFormatIsStated) {
  const auto refusal = [](std::string_view kind, const std::string& data) {
    return Refusal(kind, "length: 8, data: " + data);
  };
  const std::string lists = Rows("lists.csv", "text\n", "\"['one #', 'two']\"");
  EXPECT_SAYS(refusal("language_model", lists),
              "in 100 of 100 rows 'text' is a list, an object or a chat in print");
  EXPECT_SAYS(Notes("language_model", "{format: csv, path: " + lists + "}"), "in print");
  const std::string ids = Rows("padded.jsonl", "", R"({"input_ids": [3, 1#, 5, 0, 0, 0, 0, 0]})");
  EXPECT_SAYS(refusal("language_model", ids + ", text: input_ids"),
              "`tokenizer: tokens` reads ids");
  EXPECT_SAYS(refusal("language_model", ids), "`tokenizer: tokens` reads the ids");
  EXPECT_SAYS(Notes("seq2seq", Rows("same.csv", "source,target\n", "a b #,a b #")),
              "'target' is the same as 'source'");
  EXPECT_SAYS(refusal("language_model", Rows("indented.txt", "[", "{\n  \"text\": \"one #\"\n}")),
              "looks like JSON");
  EXPECT_EQ(
      Notes("language_model", Rows("plain.csv", "text\n", "[sic] one # [two]")).find("'text'"),
      std::string::npos);
}

TEST(GuessedFormatTest, LinesThatAreNoLabelAndTextAreRefused) {
  for (const char* lines :
       {"The\tO\nred#\tB-COLOUR\n.\tO\n", "EU NNP B-NP B-ORG\nrejects VBZ B-VP O\n",
        "one two #\tyes\nsix #\tno", "1\t#\tone two\n0\t#\tsix", "yes,one two #\nno,one six #",
        "__label__a __label__b one #\n__label__b six #"}) {
    EXPECT_SAYS(Refusal("classification", "data: " + Rows("guess.txt", "", lines)),
                "its lines are not a label and then a text")
        << lines;
  }
  EXPECT_SAYS(Refusal("seq2seq", absl::StrCat("data: {path: [", Rows("a.txt", "", "one #\teins"),
                                              ", ", Rows("b.txt", "", "two #\tzwei"), "]}")),
              "`header: false`");
}

TEST(LabelsTest, LetterCaseMakesNoClass) {
  EXPECT_SAYS(Notes("classification",
                    Rows("spelt.csv", "text,label\n", "a #,Spam\nb #,spam\nc #,A\nd #,a")),
              "3 classes");
}

TEST(CutTest, APromptThatFillsTheLengthIsRefused) {
  const std::string file = Rows("prompt.csv", "source,target\n", "a b c d e f g h i #,yes");
  EXPECT_SAYS(Refusal("seq2seq", "length: 8, data: " + file),
              "the 10 different test texts are only 1");
  const auto task = MakeTask(
      "seq2seq", "tokenizer: bytes, length: 8, data: " +
                     Rows("some.csv", "source,target\n", "a b c d e #,yes\n# a,no\n# b,no"));
  EXPECT_EQ(std::ranges::count(task->info().notes, Severity::kWithhold, &Note::severity), 1)
      << NotesOf(*task);
}

TEST(NotesTest, OnlyThoseThatInformAreAbridged) {
  std::vector<Note> notes(9, Note::Inform("a", ""));
  notes.push_back(Note::Withhold("b", ""));
  Abridge(notes);
  ASSERT_EQ(notes.size(), 7);
  EXPECT_EQ(notes[5].code, "b");
  EXPECT_SAYS(notes[6].text, "4 more notes");
}

TEST(SplitNamesTest, WhatIsLeftOutOrNeverTestedIsSaid) {
  Rows("hub/train-00000.jsonl", "", R"({"text": "one #"})");
  Rows("hub/test-00000.jsonl", "", R"({"text": "two #"})");
  WriteScratch("hub/train-00001.jsonl", "");
  WriteScratch("hub/LICENSE", MadeUpProse(500));
  EXPECT_SAYS(Notes("language_model", "hub"), "took test-00000.jsonl as the test split");
  EXPECT_SAYS(Notes("language_model", "hub"), "read the .jsonl files");
  const std::string data =
      absl::StrCat("{train: ", Rows("three.csv", "text,label\n", "a #,pos\nb #,neg\nc #,unsup"),
                   ", test: ", Rows("two.csv", "text,label\n", "# a,pos\n# b,neg"), "}");
  EXPECT_SAYS(Notes("classification", data), "the class 'unsup' has");
}

TEST(SentencePieceTest, ItsOwnSymbolsAreTextLikeAnyOther) {
  const std::string plain = MadeUpProse(300);
  const std::string text = absl::StrReplaceAll(plain, {{"kaka", "<unk>"}, {"lo", "\u2581"}});
  const TokenizerSpec spec = {.kind = "sentencepiece", .vocabulary = 300};
  const auto fitted = *Tokenizer::Fit(spec, text);
  EXPECT_EQ(fitted->Encode("<unk> <unk><unk>\u2581").size(), 4);
  EXPECT_LE(fitted->size(), 300);
  EXPECT_EQ(fitted->Decode(fitted->Encode(text)), text);
  const auto unaware = *Tokenizer::Fit(spec, plain);
  EXPECT_EQ(unaware->Decode(unaware->Encode(text + "<0x0A> \u2585")), text + "<0x0A> \u2585");
}

TEST(SentencePieceTest, TooSmallAVocabularyIsToldTheMinimum) {
  const std::string text = "<unk>" + MadeUpProse(99);
  const auto fit = [&](int64_t size) {
    return Tokenizer::Fit({"sentencepiece", size}, text).status();
  };
  int64_t minimum = 270;
  while (!fit(minimum).ok()) ++minimum;
  for (const int64_t size : {int64_t{5}, minimum - 1}) {
    EXPECT_SAYS(fit(size).message(), absl::StrCat("at least ", minimum, ","));
  }
}

}  // namespace
}  // namespace ablate
