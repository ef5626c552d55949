// The forms in which corpora come. make_fixtures.py writes the fixtures.

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/files.h"
#include "harness/config/yaml.h"
#include "tasks/data/corpus.h"
#include "tasks/data/examples.h"
#include "tests/tasks/support.h"

namespace ablate {
namespace {

std::string Fixture(std::string_view name) { return TestFile(absl::StrCat("fixtures/", name)); }
std::string Content(std::string_view name) { return *ReadFile(Fixture(name)); }

// What a model sees of the task, or why it is refused.
std::string Seen(std::string_view kind, std::string_view path, std::string_view more = "") {
  const auto task = TryTask(kind, absl::StrCat("data: {path: '", path, "'}, length: 8", more));
  return task.ok() ? Fingerprint(**task) + (*task)->info().data_hash
                   : std::string(task.status().message());
}

DataSource SourceOf(std::string_view data, std::string_view share = "0.1") {
  return DataSourceOf(
      absl::StrCat("data: ", data, ", validation_share: ", share, ", test_share: ", share));
}

TEST(CorporaTest, TheSameRecordsGiveTheSameBitsInEveryForm) {
  const std::string lines = Content("records.jsonl");
  const size_t middle = lines.find('\n', lines.size() / 2) + 1;
  WriteScratch("shards/a/0.jsonl.gz", Gzip(lines.substr(0, middle)));
  WriteScratch("shards/b/c/1.jsonl", lines.substr(middle));
  WriteScratch("shards/README.md", "About the data");
  for (const char* kind : {"language_model", "span_corruption", "classification"}) {
    const std::string clean = Seen(kind, Fixture("records.jsonl"));
    ASSERT_EQ(clean.size(), 128) << clean;
    for (const char* name : {"records.csv", "records.jsonl.zst", "snappy.parquet", "old.parquet",
                             "groups.parquet", "types.parquet", "views.parquet"}) {
      EXPECT_EQ(Seen(kind, Fixture(name)), clean) << kind << " " << name;
    }
    for (const std::string& path :
         {std::string("shards"), std::string("shards/**/*.jsonl*"),
          WriteScratch("unnamed.txt", lines), WriteScratch("unnamed", Content("snappy.parquet")),
          WriteScratch("packed.parquet.gz", Gzip(Content("snappy.parquet")))}) {
      EXPECT_EQ(Seen(kind, path), clean) << kind << " " << path;
    }
  }
  const std::string clean = Seen("classification", Fixture("records.csv"));
  for (const char* text : {"doc.parts.text", "doc.parts.0.text", "Doc.parts.-1.text"}) {
    EXPECT_EQ(Seen("classification", Fixture("nested.parquet"),
                   absl::StrCat(", label: meta.label, text: ", text)),
              clean);
  }
}

TEST(CorporaTest, OddValuesInOrBesideTheTextAreRead) {
  for (const char* kind : {"language_model", "classification"}) {
    for (const char* name : {"odd.jsonl", "odd.parquet"}) {
      EXPECT_EQ(Seen(kind, Fixture(name), ", text: doc.text").substr(0, 64),
                Seen(kind, Fixture("records.jsonl")).substr(0, 64))
          << name;
    }
  }
  WriteScratch("odd.txt",
               "{\"text\": \"a\\n\u0301b \\ud83d \\ud83d\\ude00 \\\\udc00 e\u0301\", \"x\": "
               "NaN}\n{\"text\": NaN}\n{\"text\": 123456789012345678901}");
  WriteScratch("odd.csv", "text;id\nwhy\u037E;1");
  const Corpus corpus = LoadCorpus(SourceOf("{train: odd.txt, test: odd.csv}", "0")).value();
  EXPECT_EQ(corpus.parts[kTrainPart].view(),
            "a\n\u0301b \uFFFD 😀 \\udc00 é\xFF"
            "123456789012345678901");
  EXPECT_EQ(corpus.parts[kTestPart].view(), "why;");
}

TEST(CorporaTest, RowsMayEndWithCrWhereCellsHoldLf) {
  const auto seen = [](std::string_view end) {
    std::string table = absl::StrCat("text", end);
    for (int i = 0; i < 60; ++i) absl::StrAppend(&table, "\"one ", i, "\ntwo\"", end);
    return Seen("language_model", WriteScratch("mac.csv", table));
  };
  ASSERT_EQ(seen("\n").size(), 128);
  EXPECT_EQ(seen("\r"), seen("\n"));
}

TEST(CorporaTest, RecordsEndWithTheEndTokenAndAreHeldOutWhole) {
  std::string lines;
  for (int i = 0; i < 50; ++i) absl::StrAppend(&lines, R"({"a": "<)", i, R"(", "b": "x>"})", "\n");
  WriteScratch("whole.jsonl", lines + "{}");
  const Corpus corpus = LoadCorpus(SourceOf("whole.jsonl"), {.fields = {"a", "b"}}).value();
  EXPECT_EQ(corpus.parts[kTestPart].view(), "<45\nx>\xFF<46\nx>\xFF<47\nx>\xFF<48\nx>\xFF<49\nx>");
  EXPECT_TRUE(corpus.parts[kValidationPart].view().starts_with("<40\n"));
  EXPECT_SAYS(corpus.notes.at(0).text, "dropped 1 of 51 train records");
  const auto task = MakeTask("language_model", "data: whole.jsonl, text: [a, b], length: 8");
  for (const SeenRow& row : RowsOf(task->TrainingBatch(Random(0), 0, 8))) {
    EXPECT_GE(std::ranges::count(row.tokens, kEndToken), 1);
  }
}

TEST(CorporaTest, DamageGetsFilePlaceAndCause) {
  const auto refusal = [](std::string_view name, std::string_view content) {
    return Seen("language_model", WriteScratch(name, content));
  };
  std::string parquet = Content("groups.parquet");
  EXPECT_SAYS(refusal("cut.parquet", parquet.substr(0, 900)),
              "cut.parquet: the file ends at byte 900");
  EXPECT_SAYS(refusal("foot.parquet", parquet.substr(0, 900) + "PAR1"),
              "damaged Parquet in its footer");
  parquet[150] ^= 1;
  EXPECT_SAYS(refusal("bit.parquet", parquet),
              "bit.parquet: damaged Parquet at or soon after row 1");
  EXPECT_SAYS(refusal("lfs.parquet", "version https://git-lfs.github.com/spec/v1\n"),
              "git lfs pull");
  EXPECT_SAYS(Seen("language_model", Fixture("types.parquet"), ", text: image"),
              "row 1: 'image' holds bytes");
  EXPECT_SAYS(refusal("cut.jsonl.zst", Content("records.jsonl.zst").substr(0, 99)),
              "cut.jsonl.zst: damaged zstd data near byte 99: it ends early");
  EXPECT_SAYS(refusal("cut.jsonl", "{\"text\": \"a\"}\n{\"text\": \"b\n{\"text\": \"c\"}"),
              "cut.jsonl:2: in the record");
  EXPECT_SAYS(refusal("cut.csv", "text\none\n\"two\nthree"), "cut.csv:3: a quote opens here");
  EXPECT_SAYS(refusal("other.jsonl", R"({"content": "a"})"), "The task's `text` names the field");
  EXPECT_SAYS(Seen("language_model", Fixture("nested.parquet"), ", text: meta.txt"),
              "in 'meta': unknown field 'txt'; did you mean 'text'");
  EXPECT_SAYS(Seen("language_model", "none/*.parquet"), "no file matches");
}

TEST(CorporaTest, ChatsAndNestedRecordsAreTakenApart) {
  const auto first = [](const std::string& file, const std::string& more,
                        const ExampleColumns& columns) {
    const DataSource source =
        SourceOf(absl::StrCat("{train: ", file, ", overlap: keep, test: ", file, more, "}"), "0");
    return LoadExamples(source, columns, 9).value().parts[kTrainPart][0];
  };
  const std::string chat = WriteScratch("chat.jsonl", R"({"m": [{"from": "human", "value": "Hi"},
      {"from": "gpt", "value": "Yes?"}, {"role": "user", "content": [{"text": "Two?"}]},
      {"role": "assistant", "content": "2"}]})");
  EXPECT_EQ(first(chat, "", {{"m"}, {"m"}}),
            (TextExample{{"human: Hi gpt: Yes? user: Two?"}, {"2"}, 1, 10}));
  EXPECT_EQ(first(chat, "", {{"m.0"}, {"m.1.value"}}), (TextExample{{"Hi"}, {"Yes?"}}));
  EXPECT_EQ(
      first(TestFile("cases/misleading_refusals/nested.json"), ", records: data.paragraphs.qas",
            {{"question", "context", "version"}, {"answers.text"}}),
      (TextExample{{"What is red?", "The cup is red.", "1"}, {"The cup"}}));
}

TEST(CorporaTest, AFolderForEachClassIsAClassificationSet) {
  for (int i = 0; i < 30; ++i) {
    WriteScratch(absl::StrCat("mail/", i < 10 ? "spam/old/" : "ham/", i, ".txt"),
                 MadeUpProse(2, i));
  }
  WriteScratch("mail/README", "About the data");
  for (const char* data : {"mail", "[mail/spam, mail/ham]"}) {
    const ExampleList train =
        LoadExamples(SourceOf(absl::StrCat("{train: ", data, ", test: 'mail/ham/29.*'}"), "0"),
                     {{"text"}, {"label"}, true}, 9)
            .value()
            .parts[kTrainPart];
    std::map<std::string, int> counts;
    for (int64_t i = 0; i < train.size(); ++i) ++counts[train[i].answers[0]];
    EXPECT_EQ(counts["ham"], 19);
    EXPECT_EQ(counts["spam"], 10) << data;
  }
}

TEST(TokenIdsTest, EveryFormGivesTheFilesOwnIds) {
  const auto seen = [](const std::string& path) {
    return Seen("language_model", path, ", tokenizer: tokens");
  };
  const std::string clean = seen(Fixture("ids.bin"));
  ASSERT_EQ(clean.size(), 128) << clean;
  for (const char* name : {"ids.npy", "rows.npy", "gpt2.bin", "llama.bin", "ids.parquet",
                           "padded.npy", "padded.parquet"}) {
    EXPECT_EQ(seen(Fixture(name)), clean) << name;
  }
  EXPECT_EQ(seen(WriteScratch("ids.bin.gz", Gzip(Content("ids.bin")))), clean);
  const auto task = MakeTask(
      "language_model",
      "tokenizer: tokens, length: 8, data: {format: uint32, path: " + Fixture("ids32.bin") + "}");
  EXPECT_EQ(Fingerprint(*task), clean.substr(0, 64));
  for (const SeenRow& row : RowsOf(task->TrainingBatch(Random(0), 0, 4))) {
    const std::string_view bytes(reinterpret_cast<const char*>(row.tokens.data()),
                                 4 * row.tokens.size());
    EXPECT_NE(Content("ids32.bin").find(bytes), std::string::npos);
  }
  const std::string ids =
      "tokenizer: tokens, vocabulary: 500, length: 8, data: " + Fixture("ids.bin");
  EXPECT_EQ(MakeTask("language_model", ids)->info().shape.vocabulary, 500);
  EXPECT_EQ(MakeTask("masked_lm", ids, Architecture::kEncoder)->info().shape.vocabulary, 504);
}

TEST(TokenIdsTest, ABadIdOrACutFileIsAnError) {
  const auto refusal = [](std::string_view name, std::string_view content,
                          std::string_view more = "") {
    return Seen("language_model", WriteScratch(name, content),
                absl::StrCat(", tokenizer: tokens", more));
  };
  EXPECT_SAYS(refusal("a.bin", {"\1\0\2\1", 4}, ", vocabulary: 258"),
              "a.bin: token 2, at byte 2: 258 is not an id from 0 to 257");
  EXPECT_SAYS(refusal("a.bin", Content("ids.bin").substr(0, 799)), "cut within token 400");
  EXPECT_SAYS(refusal("a.bin", Content("gpt2.bin").substr(0, 1044)),
              "promises 400 tokens, and the file is cut after 10");
  EXPECT_SAYS(refusal("a.bin", Content("gpt2.bin").substr(0, 99)), "within its llm.c header");
  EXPECT_SAYS(refusal("a.npy", Content("ids.npy").substr(0, 208)), "is cut after 10");
  EXPECT_SAYS(refusal("a.npy", absl::StrReplaceAll(Content("ids.npy"), {{"<i8", "<f8"}})),
              "not an integer");
  EXPECT_SAYS(refusal("a.bin", Content("ids32.bin")), "format: uint32");
  EXPECT_SAYS(refusal("a.txt", MadeUpProse(50)), "this is text");
  EXPECT_SAYS(refusal("a.jsonl", R"({"input_ids": [1, -100, 2]})"),
              "a.jsonl:1: '-100' is not an id");
  EXPECT_SAYS(Refusal("language_model", "data: abseil, tokenizer: my.json"),
              "Tokenizer.from_file(\"my.json\")");
}

TEST(TokenIdsTest, OtherBinaryFilesAreNotTakenForIds) {
  const auto seen = [](std::string_view content, std::string_view format = "") {
    return Refusal("language_model", absl::StrCat("tokenizer: tokens, length: 8, data: {path: ",
                                                  WriteScratch("ids", content), format, "}"));
  };
  const auto bytes = []<class Id>(Id) {
    std::vector<Id> ids(400);
    for (size_t i = 0; i < ids.size(); ++i) ids[i] = static_cast<Id>(i * 131 % 50'000);
    return std::string(reinterpret_cast<const char*>(ids.data()), ids.size() * sizeof(Id));
  };
  EXPECT_EQ(seen(bytes(uint16_t{})), "loaded");
  EXPECT_EQ(seen(Content("ids.parquet")), "loaded");
  EXPECT_SAYS(seen(bytes(int64_t{})), "64-bit ids");
  EXPECT_SAYS(seen(bytes(int64_t{}), ", format: uint32"), "64-bit ids");
  EXPECT_SAYS(seen(bytes(float{})), "floats");
  EXPECT_SAYS(seen("PK\x03\x04" + Content("ids.bin")), ".npz");
  EXPECT_SAYS(seen("ARROW1" + Content("ids.bin")), "Arrow");
}

}  // namespace
}  // namespace ablate
