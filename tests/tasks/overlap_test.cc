// What is held out is never trained on.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/random.h"
#include "tasks/data/corpus.h"
#include "tasks/data/examples.h"
#include "tests/tasks/support.h"

namespace ablate {
namespace {

using testing::HasSubstr;
using testing::Not;

// Words that start with `stem`, so that a text shows where it came from.
std::string Words(std::string_view stem, int count, int seed = 0) {
  Random random = Random(seed).Fork(stem);
  std::vector<std::string> words(count);
  for (std::string& word : words) word = absl::StrCat(stem, random.Below(1000));
  return absl::StrJoin(words, " ");
}

std::vector<std::string> Lines(std::string_view stem, int count, int words = 8) {
  std::vector<std::string> lines(count);
  for (int i = 0; i < count; ++i) lines[i] = Words(stem, words, i);
  return lines;
}

// In `pattern`, @ is each of `lines` and # a label.
std::string Each(std::span<const std::string> lines, std::string_view pattern = "@") {
  std::string text;
  for (const std::string& line : lines) {
    absl::StrAppend(
        &text, absl::StrReplaceAll(pattern, {{"@", line}, {"#", absl::StrCat(line.back() % 2)}}),
        "\n");
  }
  return text;
}

std::string Data(std::string_view extension, std::string_view train, std::string_view test,
                 std::string_view more = "") {
  return absl::StrCat("data: {train: ", WriteScratch(absl::StrCat("all", extension), train),
                      ", test: ", WriteScratch(absl::StrCat("held", extension), test), more, "}");
}

Corpus CorpusOf(std::string_view options, int64_t id_limit = 0) {
  return LoadCorpus(DataSourceOf(options), {.id_limit = id_limit}).value();
}

std::string Train(std::string_view options) {
  return std::string(CorpusOf(options).parts[kTrainPart].view());
}

// A split is searched in pieces of 8 MiB.
TEST(TextOverlapTest, CopiesLeaveEveryPieceOfALargeSplitAndTheCutBetweenThem) {
  const std::string copy = Words("ж", 60) + "\n";
  const std::string filler = Each(Lines("é", 1000));
  std::string own;
  while (own.size() < (8 << 20) - copy.size() / 2) own += filler;
  own.resize(own.rfind('\n', (8 << 20) - copy.size() / 2) + 1);
  const std::string far = Words("я", 60) + "\n";
  const std::string train =
      Train("validation_share: 0, " +
            Data(".txt", absl::StrCat(own, copy, filler, filler, filler, far, filler), copy + far));
  EXPECT_EQ(train.find("ж"), std::string::npos);
  EXPECT_EQ(train.find("я"), std::string::npos);
  EXPECT_NEAR(train.size(), own.size() + 4 * filler.size(), 100);
}

TEST(TextOverlapTest, ACopyLeavesTrainHoweverItIsSpelt) {
  const std::string before = Each(Lines("a", 200));
  const std::string after = Each(Lines("b", 200));
  std::vector<std::string> lines = Lines("ж", 100);
  const std::string test = Each(lines);
  const std::string clean = Train(Data(".txt", before + after, test));
  std::ranges::reverse(lines);
  for (const std::string& copy : {test, absl::StrCat(test, test, test, test), Each(lines),
                                  absl::StrReplaceAll(test, {{"ж", "Ж"}}),
                                  absl::StrReplaceAll(test, {{"\n", " "}, {" ", "\u00A0\n"}})}) {
    const std::string data = Data(".txt", absl::StrCat(before, copy, after), test);
    EXPECT_EQ(Train("validation_share: 0, " + data), before + after.substr(0, after.size() - 1));
  }
  const std::string kept = Data(".txt", before + test + after, test, ", overlap: keep");
  EXPECT_THAT(Train(kept), HasSubstr(test));
  EXPECT_SAYS(NotesOf(*MakeTask("language_model", kept)),
              "100% of the test text also occurs in train");

  const Corpus at_end = CorpusOf(Data(".txt", before + after + test, test));
  EXPECT_NEAR(at_end.parts[kTrainPart].size(), clean.size(), 1);
  EXPECT_THAT(std::string(at_end.parts[kValidationPart].view()), Not(HasSubstr("ж")));
}

// Against a search for each passage, and at a size where only some passages are looked up.
TEST(TextOverlapTest, NoLongPassageRemains) {
  for (const int words : {5'000, 1'500'000}) {
    const std::string test = Words("t", 3000);
    std::string train = Words("a", words);
    const size_t own = train.size();
    Random random(words);
    for (size_t i = 40; i > 0; --i)
      train.insert(own / 41 * i, test.substr(random.Below(test.size() - 200), 140));
    const std::string left = Train("validation_share: 0, " + Data(".txt", train, test));
    EXPECT_EQ(left.find('t'), std::string::npos);
    EXPECT_NEAR(left.size(), own, 40 * 20);
  }
}

TEST(TextOverlapTest, DuplicateFilesAndRecordsAreInOneSplit) {
  std::string records;
  for (int i = 0; i < 120; ++i) {
    WriteScratch(absl::StrCat("twice/", i, ".txt"), Words(absl::StrCat("<", i % 60, ">"), 3));
    absl::StrAppend(&records, R"({"text": "<)", i % 60, i < 60 ? "> one" : ">  ONE", "\"}\n");
  }
  for (const std::string& path : {std::string("twice"), WriteScratch("twice.jsonl", records)}) {
    const Corpus corpus = CorpusOf("data: " + path);
    for (int i = 0; i < 60; ++i) {
      EXPECT_EQ(std::ranges::count_if(corpus.parts,
                                      [i](const SharedText& part) {
                                        return part.view().find(absl::StrCat("<", i, ">")) !=
                                               std::string::npos;
                                      }),
                1)
          << path << i;
    }
  }
}

TEST(TextOverlapTest, BoilerplateIsNotScoredAndStockLinesStay) {
  const std::string banner = Words("licence", 30);
  const Corpus corpus = CorpusOf(
      "data: " + WriteScratch("banner.csv", "text\n" + Each(Lines("a", 200, 40), banner + " @")));
  for (const SharedText& part : corpus.parts) {
    EXPECT_THAT(std::string(part.view()), Not(HasSubstr("licence")));
    EXPECT_GT(std::ranges::count(part.view(), 'a'), 600);
  }
  const std::string stock = "a stock phrase of many words";
  EXPECT_THAT(Train("data: " + WriteScratch("stock.txt", Each(Lines("b", 200, 40), "@\n" + stock))),
              HasSubstr(stock));

  std::vector<std::string> lines = Lines("t", 100, 3);
  const std::string test = Each(lines);
  std::ranges::reverse(lines);
  const Note note = CorpusOf(Data(".txt", Each(lines) + Words("a", 999), test)).notes.at(0);
  EXPECT_EQ(note.severity, Severity::kWithhold) << note.text;
}

TEST(TextOverlapTest, IdsLeaveTrainInRowsAndAcrossThem) {
  const auto rows = [](int first, int count, int width) {
    std::string text;
    for (int id = first; id < first + count; ++id) {
      absl::StrAppend(&text, (id - first) % width == 0 ? R"({"input_ids": [)" : ",", id,
                      (id - first + 1) % width == 0 ? "]}\n" : "");
    }
    return text;
  };
  for (const std::string& copy : {rows(5000, 300, 30), rows(5040, 20, 20)}) {
    const Corpus corpus = CorpusOf(
        "validation_share: 0, " +
            Data(".jsonl", rows(0, 500, 20) + copy + rows(500, 500, 20), rows(5000, 300, 20)),
        9999);
    EXPECT_EQ(corpus.parts[kTrainPart].As<int32_t>().size(), 1000);
    EXPECT_EQ(std::ranges::max(corpus.parts[kTrainPart].As<int32_t>()), 999);
  }
}

TEST(OverlapTest, TooLittleLeftIsRefused) {
  const std::string text = Each(Lines("a", 20));
  std::string repeated;
  for (int i = 0; i < 100; ++i) repeated += text;
  for (const char* kind : {"language_model", "span_corruption"}) {
    EXPECT_SAYS(Refusal(kind, "data: " + WriteScratch("again.txt", repeated)),
                "100% of the training data is also held out");
    EXPECT_EQ(Refusal(kind, "data: {path: again.txt, overlap: keep}"), "loaded");
  }
  const std::string table = "text,label\n" + Each(Lines("a", 50), "@,#");
  EXPECT_SAYS(Refusal("classification", Data(".csv", table, table)), "`overlap: keep`");
  const std::string tuned_on_test =
      Data(".csv", table, "text,label\n" + Each(Lines("b", 50), "@,#"), ", validation: held.csv");
  for (const char* kind : {"language_model", "classification"}) {
    EXPECT_SAYS(Refusal(kind, tuned_on_test), "leave `validation` out");
  }
}

TEST(ExampleOverlapTest, TheTaskIsThatOfTheCleanFiles) {
  const std::vector<std::string> held = Lines("w", 260, 6);
  const std::span<const std::string> test = std::span(held).first(60);
  const std::string header = "text,label\n";
  const std::string own = header + Each(std::span(held).subspan(60), "@,#");
  for (const auto& [kind, options] :
       {std::pair("classification", "tokenizer: bytes, "),
        {"seq2seq", "tokenizer: bytes, source: text, target: label, "}}) {
    const auto load = [&](const std::string& train, std::string_view more = "") {
      return MakeTask(kind, options + Data(".csv", train, header + Each(test, "@,#"), more));
    };
    const std::string clean = Fingerprint(*load(own));
    for (const std::string& copy : {Each(test, "@,#"), absl::AsciiStrToUpper(Each(test, "@ .,0")),
                                    absl::StrReplaceAll(Each(test, "@,1"), {{" ", ""}})}) {
      EXPECT_EQ(Fingerprint(*load(own + copy)), clean) << kind;
      EXPECT_SAYS(NotesOf(*load(own + copy)), "left out 60 of 260 train rows");
    }
    EXPECT_SAYS(NotesOf(*load(own + Each(test, "@,#"), ", overlap: keep")),
                "test rows also occur in train, and are kept");
  }
}

TEST(ExampleOverlapTest, NearCopiesLeaveButPromptsAndContextsStay) {
  const auto train_size = [](const std::string& train, const std::string& test,
                             std::vector<std::string> texts = {"a"}) {
    const std::string options =
        "validation_share: 0, " + Data(".csv", "a,b,label\n" + train, "a,b,label\n" + test);
    return LoadExamples(DataSourceOf(options), {std::move(texts), {"label"}, true}, 9)
        .value()
        .parts[kTrainPart]
        .size();
  };
  const std::vector<std::string> reviews = Lines("t", 10, 100);
  const std::string own = Each(Lines("a", 30), "@,x,#");
  EXPECT_EQ(train_size(own + Each(reviews, "Edited: @ Thanks,x,#"), Each(reviews, "@,x,#")), 30);
  EXPECT_EQ(train_size(own + Each(reviews, "x,@,#"), Each(reviews, "@,x,#"), {"a", "b"}), 30)
      << "a pair in the other order";
  EXPECT_EQ(train_size(Each(reviews, "@,who,#"), Each(reviews, "@,when,#"), {"a", "b"}), 10);
  const std::string prompt = Words("p", 100) + " @,x,#";
  EXPECT_EQ(train_size(Each(Lines("a", 300), prompt), Each(Lines("a", 30, 4), prompt)), 300);

  const std::string mixed = "text,label\n" + Each(Lines("w", 100), "@,#") +
                            absl::AsciiStrToUpper(Each(Lines("w", 100), "@,#"));
  const ExampleSplits cut = LoadExamples(DataSourceOf("data: " + WriteScratch("cases.csv", mixed)),
                                         {{"text"}, {"label"}, true}, 99)
                                .value();
  std::map<std::string, DataPart> homes;
  for (const DataPart part : kDataParts) {
    for (int64_t i = 0; i < cut.parts[part].size(); ++i) {
      EXPECT_EQ(homes.emplace(absl::AsciiStrToLower(cut.parts[part].Texts(i)), part).first->second,
                part);
    }
  }
  EXPECT_EQ(homes.size(), 100);
}

TEST(SplitNamesTest, ShardsGoToTheSplitsThatTheyName) {
  const auto rows = [](std::string_view stem) {
    return Each(Lines(stem, 40), R"({"text": "@", "label": #})");
  };
  const std::vector<std::array<std::string, 3>> layouts = {
      {"train-00000-of-00001.jsonl", "validation-00000-of-00001.jsonl",
       "test-00000-of-00001.jsonl"},
      {"my_test_corpus.part0.jsonl", "my_test_corpus.dev.jsonl", "my_test_corpus.TestSet.jsonl"},
      {"en/split=train/0.jsonl", "en/split=val/0.jsonl", "en/split=test/0.jsonl"},
      {"wiki.train.tokens", "wiki.valid.tokens", "wiki.test.tokens"}};
  for (int number = 0; const auto& [train, validation, test] : layouts) {
    const std::string folder = absl::StrCat("hub", number++, "/");
    const std::string named =
        absl::StrCat("{train: ", WriteScratch(folder + train, rows("a")),
                     ", validation: ", WriteScratch(folder + validation, rows("b")),
                     ", test: ", WriteScratch(folder + test, rows("c")), "}");
    for (const char* kind : {"classification", "language_model"}) {
      const auto seen = [kind](std::string_view data) {
        return Fingerprint(*MakeTask(kind, absl::StrCat("tokenizer: bytes, data: ", data)));
      };
      for (const char* data : {"@", "{path: '@**/*.*'}", "{train: @, test: @}"}) {
        EXPECT_EQ(seen(absl::StrReplaceAll(data, {{"@", folder}})), seen(named)) << train << data;
      }
    }
  }
  std::filesystem::remove(WriteScratch("hub0/train-00000-of-00001.jsonl", ""));
  EXPECT_SAYS(Refusal("classification", "data: hub0"),
              "all its files are named as held-out splits");
}

TEST(SplitNamesTest, FoldersAreSplitsAboveClassesAndSourceCodeIsNone) {
  for (const std::string split : {"news-train", "news-test"}) {
    for (int i = 0; i < 20; ++i)
      WriteScratch(absl::StrCat("news/", split, i % 2 == 0 ? "/sport/" : "/dev/", i),
                   Words(split, 5, i));
  }
  const ExampleSplits news =
      LoadExamples(DataSourceOf("data: news"), {{"text"}, {"label"}, true}, 99).value();
  ASSERT_EQ(news.parts[kTestPart].size(), 20);
  EXPECT_THAT(news.parts[kTestPart][0].answers[0], testing::AnyOf("sport", "dev"));
  EXPECT_THAT(std::string(news.parts[kTrainPart].prose()), Not(HasSubstr("news-test")));

  for (const char* name : {"train.py", "test_model.py", "model.py", "data.py", "setup.py"})
    WriteScratch(absl::StrCat("python/", name), Words(name, 99));
  EXPECT_EQ(DataSourceOf("data: python").files[kTrainPart].size(), 5);
  WriteScratch("python/test.txt", "held out");
  EXPECT_EQ(DataSourceOf("data: python").files[kTestPart].size(), 1);
}

TEST(DataNamesTest, TheUsersFolderWinsExceptInABuiltInSuite) {
  for (const std::string name : {"abseil", "austen", "novels", "sst2"}) {
    const std::string file = WriteScratch(name + "/mine.txt", "mine");
    EXPECT_EQ(DataSourceOf("data: " + name).files[kTrainPart].at(0).path, file);
    for (const DataSource& source :
         {DataSourceOf("data: " + name, "quick"), DataSourceOf("data: {name: " + name + "}")}) {
      EXPECT_TRUE(source.set != nullptr || source.built_in != nullptr) << name;
    }
    std::filesystem::remove_all(std::filesystem::path(file).parent_path());
  }
}

TEST(OldRulesTest, DataComesOutAsItsWeightsKnowIt) {
  WriteScratch(
      "old/train.jsonl",
      Each(Lines("a", 50), R"({"input_ids": [1, 2, 0, 0], "attention_mask": [1, 1, 0, 0]})"));
  WriteScratch(
      "old/test.jsonl",
      Each(Lines("a", 50), R"({"input_ids": [1, 2, 0, 0], "attention_mask": [1, 1, 0, 0]})"));
  const Corpus corpus =
      LoadCorpus(DataSourceOf("data: old", "suite.yaml", /*old_rules=*/true), {.id_limit = 9})
          .value();
  EXPECT_EQ(corpus.parts[kTrainPart].As<int32_t>().size(), 320);
  EXPECT_EQ(corpus.parts[kTestPart].As<int32_t>().size(), 40);
}

}  // namespace
}  // namespace ablate
