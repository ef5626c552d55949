// A file as people save it must give a model exactly what its clean twin does.

#include <gtest/gtest.h>

#include <filesystem>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "harness/config/yaml.h"
#include "tasks/data/corpus.h"
#include "tasks/data/examples.h"
#include "tasks/data/formats/readers.h"
#include "tests/tasks/support.h"

namespace ablate {
namespace {

std::string Replace(std::string_view text, std::string_view from, std::string_view to) {
  return absl::StrReplaceAll(text, {{from, to}});
}

std::string Windows1252(std::string_view text) { return Replace(text, "é", "\xE9"); }

std::string Utf16(std::string_view text) {
  std::string wide = "\xFF\xFE";
  for (const char c : Windows1252(text)) wide += {c, '\0'};
  return wide;
}

// The same text in other encodings and with other line ends.
std::vector<std::string> Resaved(const std::string& text) {
  const std::string half = text.substr(0, text.size() / 2);
  return {"\xEF\xBB\xBF" + text,
          Replace(text, "\n", "\r\n"),
          Replace(text, "\n", "\r"),
          Utf16(Replace(text, "\n", "\r\n")),
          Replace(text, "é", "e\u0301"),
          text.substr(0, text.size() - 1),
          text + "\n \n\n",
          Gzip(text),
          Gzip(Utf16(text)),
          Gzip(half) + Gzip(text.substr(half.size()))};
}

// In `pattern`, $0 is a text, $1 its label and $2 the row's number.
std::string Rows(std::string_view pattern) {
  std::string rows;
  int row = 0;
  for (const std::string_view line : absl::StrSplit(MadeUpProse(40), '\n', absl::SkipEmpty())) {
    rows += absl::Substitute(pattern, line, line.size() % 2, row++);
  }
  return rows;
}

std::string Classified(std::string_view name, std::string_view content,
                       std::string_view more = "") {
  WriteScratch(name, content);
  const auto task = TryTask("classification", absl::StrCat("data: {path: ", name, more, "}"));
  if (!task.ok()) return std::string(task.status().message());
  return Fingerprint(**task) + (*task)->info().data_hash;
}

std::string CleanTable() { return "text,label\n" + Rows("$0,$1\n"); }

TEST(UserFilesTest, EveryFormOfATableIsItsCleanTwin) {
  const std::string csv = CleanTable();
  const std::string clean = Classified("clean.csv", csv);
  ASSERT_EQ(clean.size(), 128) << clean;
  std::vector<std::string> tables = {
      Replace(csv, ",", ";"),
      Replace(csv, ",", "\t"),
      Replace(csv, ",", "|"),
      Replace(csv, ",", ", "),
      "sep=;\n" + Replace(csv, ",", ";"),
      Replace(csv, "\n", ",\n") + ",,\n,,\n",
      Replace(csv, "\n", "\n\n  \n"),
      Replace(csv, " ", "\u00A0"),
      "Survey, \"2024\" text\nlabel,\n\n" + csv,
      " TEXT , Label \n" + Rows(" $0 ,$1\n"),
      ",text,label\n" + Rows("$2,$0,$1.0\n"),
      "label;id;text\n" + Rows("$1,00;$2;$0\n"),
      "\"text\",\"label\",\"a\nnote\"\n" + Rows("\"$0\",\"$1\",\"say \"\"hi\"\", or\n\nnot\"\n"),
      "text,label\n" + Replace(Rows("\"$0\",$1\n"), " ", "\r\n"),
      csv + "text,label\n"};
  for (const std::string& table : Resaved(csv)) tables.push_back(table);
  for (const std::string& table : tables) {
    EXPECT_EQ(Classified("Twin.CSV", table), clean) << table.substr(0, 80);
  }
  const std::string lines = Rows("{\"text\": \"$0\", \"label\": $1}\n");
  const std::string array =
      Rows("{\n \"Label\": \"$1\",\n \"x\": {\"}\": \"\\\"\"},\n \"text\": [\"$0\"]\n},");
  EXPECT_EQ(Classified("twin.jsonl.gz", Gzip(Replace(lines, "é", "e\\u0301"))), clean);
  EXPECT_EQ(Classified("twin.json", "[" + array.substr(0, array.size() - 1) + "]"), clean);
  for (const std::string& content : {csv, lines, Rows("$1 $0\n"), Rows("$1\t$0\n")}) {
    EXPECT_EQ(Classified("twin.txt", content), clean) << content.substr(0, 80);
  }
  EXPECT_EQ(Classified("labels.csv", Rows("$1 $0\n"), ", format: label_first"), clean);
  WriteScratch("texts", Rows("$0\n"));
  WriteScratch("labels", Rows("$1\n"));
  WriteScratch("bare.csv", Rows("$1,$0\n"));
  for (const char* options : {"data: {path: [texts, labels]}",
                              "data: {path: bare.csv, header: false}, text: 2, label: 1"}) {
    EXPECT_EQ(Fingerprint(*MakeTask("classification", options)), clean.substr(0, 64));
  }
}

TEST(UserFilesTest, EveryFormOfATextIsItsCleanTwin) {
  const auto modelled = [](std::string_view content) {
    WriteScratch("novel.txt", content);
    const auto task = MakeTask("language_model", "data: {path: novel.txt}");
    return Fingerprint(*task) + task->info().data_hash;
  };
  const std::string text = MadeUpProse(100);
  const std::string clean = modelled(text);
  for (const std::string& twin : Resaved(text)) EXPECT_EQ(modelled(twin), clean);
}

TEST(UserFilesTest, AnotherEncodingMustBeNamed) {
  const std::string csv = CleanTable();
  const std::string clean = Classified("old.csv", csv);
  EXPECT_EQ(Classified("old.csv", Windows1252(csv), ", encoding: windows-1252"), clean);
  EXPECT_EQ(Classified("old.csv", Replace(csv, "é", "\x8E"), ", encoding: macintosh"), clean);
  EXPECT_EQ(Classified("old.csv", Utf16(csv).substr(2), ", encoding: utf-16le"), clean);
  EXPECT_EQ(Classified("old.csv", "\xEF\xBB\xBF" + csv, ", encoding: latin1"), clean);
  const std::string refusal = Classified("old.csv", "text,label\na,0\n\xE4\xE0,1\n");
  EXPECT_SAYS(refusal, "old.csv:3: this line is not UTF-8");
  EXPECT_SAYS(refusal, "`encoding: ");
  EXPECT_SAYS(Classified("old.csv", csv, ", encoding: polish"), "suite.yaml:1: unknown encoding");
}

TEST(UserFilesTest, ALargeFileReadsTheSameMappedOrConverted) {
  std::string text = MadeUpProse(100);
  while (text.size() < 5 << 20) text += text;
  const auto read = [](const std::string& path) {
    return *WithComposedAccents(*TextOfBytes(*SharedText::OfFile(path), path, ""));
  };
  const SharedText mapped = read(WriteScratch("large.txt", text));
  const SharedText converted =
      read(WriteScratch("large.txt", Replace(Replace(text, "é", "e\u0301"), "\n", "\r\n")));
  EXPECT_TRUE(mapped.view() == converted.view());
  EXPECT_EQ(mapped.view().size(), text.size() - 1);
}

TEST(UserFilesTest, AmbiguityNamesFileLineAndCause) {
  const std::string csv = CleanTable();
  const auto refusal = [](std::string_view content) { return Classified("bad.csv", content); };
  EXPECT_SAYS(refusal(csv + "one, two,1\n"), "bad.csv:42: this row has 3 fields");
  EXPECT_SAYS(refusal(csv + "broken\nline,1\n"), "bad.csv:42: this row has 1 field");
  EXPECT_SAYS(refusal("text,label,\none,two,1,\n"), "bad.csv:2: this row has 3 fields");
  EXPECT_SAYS(refusal(csv + "\"open,1\nmore,0\n"), "bad.csv:42: a quote opens here");
  EXPECT_SAYS(refusal(csv + "\"Hi\" she said,1\n"), "bad.csv:42: text follows the closing quote");
  EXPECT_SAYS(refusal("Title\ntext;lable\na;1\n"),
              "bad.csv:2: unknown column 'label'; did you mean 'lable'");
  EXPECT_SAYS(refusal("text,label,label\na,1,2\n"), "bad.csv:1: columns 2 and 3");
  EXPECT_SAYS(refusal("text,label\n"), "bad.csv:1: no row has both");
  EXPECT_SAYS(refusal(""), "bad.csv:1: the file is empty");
  EXPECT_SAYS(refusal(Gzip(csv).substr(0, 100)), "bad.csv: damaged gzip data");

  const std::string record = "{\"text\": \"a\", \"label\": 1}\n";
  EXPECT_SAYS(Classified("bad.jsonl", record + "{\"text\": None}"), "bad.jsonl:2: in the record");
  EXPECT_SAYS(Classified("bad.json", "[\n" + record), "bad.json:2: the array never closes");
  EXPECT_SAYS(Classified("bad.json", Replace(record, "text", "txt")), "did you mean 'txt'");
  EXPECT_SAYS(Classified("bad.json", R"({"text": {"0": "a"}, "label": {"0": 1}})"), "orient=");

  WriteScratch("a.en", "one\ntwo\nthree\n");
  WriteScratch("a.de", "eins\nzwei\n");
  EXPECT_SAYS(Refusal("seq2seq", "data: {train: [a.en, a.de]}"), "a.de:2: the file ends here");
  EXPECT_SAYS(Refusal("seq2seq", "data: {train: a.fr}"), "suite.yaml:1: there is no file");
  EXPECT_SAYS(Refusal("seq2seq", "data: {trian: a.en}"), "did you mean 'train'");
  EXPECT_SAYS(Refusal("seq2seq", "data: {path: a.en, test_share: 0.2}"), "a key of the task");
  EXPECT_SAYS(Refusal("classification", "data: a.en, text: [text, label]"), "gives it away");
  EXPECT_SAYS(Refusal("seq2seq", "data: scann"), "did you mean 'scan'");
  EXPECT_SAYS(Refusal("seq2seq", "data: abseil"), "the data is running text");
  EXPECT_SAYS(Refusal("seq2seq", ""), "needs `data`");
}

TEST(UserFilesTest, EqualTextsStayInOneSplit) {
  WriteScratch("twice.csv", CleanTable() + Rows("$0,other\n"));
  const ExampleSplits splits =
      *LoadExamples(DataSourceOf("data: twice.csv"), {{"text"}, {"label"}, true}, 99);
  EXPECT_EQ(splits.parts[kTrainPart].size(), 64);
  for (const auto& part : splits.parts) {
    std::set<std::string> texts;
    for (int64_t i = 0; i < part.size(); ++i) texts.insert(part[i].texts[0]);
    EXPECT_EQ(2 * texts.size(), part.size());
  }
}

TEST(UserFilesTest, AFolderIsSplitBetweenItsFiles) {
  for (int i = 0; i < 40; ++i) {
    WriteScratch(absl::StrCat("books/", i % 3, "/", i, ".txt"), "<" + MadeUpProse(9, i) + ">");
  }
  WriteScratch("books/.git/index", std::string(9, '\0'));
  const Corpus corpus = *LoadCorpus(DataSourceOf("data: {path: books}"));
  int64_t files = 0;
  for (const SharedText& part : corpus.parts) {
    EXPECT_TRUE(part.view().starts_with('<'));
    files += std::ranges::count(part.view(), '<');
  }
  EXPECT_EQ(files, 40);
  EXPECT_TRUE(corpus.notes.empty());
}

TEST(BuiltInCorpusTest, HasNoLicenceBannersAndIsSplitBetweenFiles) {
  const Corpus corpus = *LoadCorpus(DataSourceOf(
      "data: {name: abseil, overlap: keep}, test_share: 0.05, validation_share: 0.05"));
  for (const SharedText& part : corpus.parts) {
    EXPECT_GT(part.view().size(), 100000);
    EXPECT_EQ(part.view().find("Apache License"), std::string_view::npos);
  }
  EXPECT_EQ(std::ranges::count(corpus.notes, "split_within_document", &Note::code), 0);
}

}  // namespace
}  // namespace ablate
