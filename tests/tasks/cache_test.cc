#include "tasks/data/cache/cache.h"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/files.h"
#include "harness/config/yaml.h"
#include "tasks/data/corpus.h"
#include "tests/tasks/support.h"

namespace ablate {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMegabyte = 1'000'000;

// Each test has an empty cache of its own.
class CacheTest : public testing::Test {
 protected:
  void SetUp() override {
    fs::remove_all(outer_ + "-own");
    setenv("ABLATE_DATA_CACHE", (outer_ + "-own").c_str(), 1);
  }
  void TearDown() override {
    setenv("ABLATE_DATA_CACHE", outer_.c_str(), 1);
    unsetenv("ABLATE_DATA_CACHE_GB");
  }

  static std::string Records(size_t bytes) {
    std::string lines;
    for (int i = 0; lines.size() < bytes; ++i) {
      absl::StrAppend(&lines, R"({"label": )", i % 2, R"(, "text": ")", i, std::string(999, 'a'),
                      "\"}\n");
    }
    return lines;
  }

  static absl::StatusOr<Corpus> Load(const std::string& path) {
    const Options options = *Options::Parse(
        *ParseYaml("data: {overlap: keep, path: " + path + "}", ""), DataOptions("0.1"), "");
    return LoadCorpus(*DataSource::FromOptions(options, ""));
  }

  // An entry of `bytes` copies of `name`, which is added to `made_` unless the cache has it.
  absl::StatusOr<Converted> Use(char name, size_t bytes = 3 * kMegabyte) {
    return ConvertOnce({&name, 1}, [&] {
      made_ += name;
      return Converted{.sections = {SharedText(std::string(bytes, name))}};
    });
  }

  static std::vector<fs::path> Files() {
    std::vector<fs::path> files;
    for (const auto& file : fs::recursive_directory_iterator(DataCacheFolder())) {
      if (file.is_regular_file() && file.file_size() > 0) files.push_back(file);
    }
    return files;
  }

  static size_t BytesKept() {
    size_t bytes = 0;
    for (const fs::path& file : Files()) bytes += fs::file_size(file);
    return bytes;
  }

  // So that the order of use does not hang on the tick of the file system's clock.
  static void LetAMinutePass() {
    for (const fs::path& file : Files()) {
      fs::last_write_time(file, fs::last_write_time(file) - std::chrono::minutes(1));
    }
  }

  // In place, and with its size and time as they were.
  static void FlipABit(const fs::path& path, size_t place) {
    const auto saved = fs::last_write_time(path);
    std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
    const auto byte = static_cast<char>(file.seekg(static_cast<int64_t>(place)).get() ^ 1);
    file.seekp(static_cast<int64_t>(place)).put(byte).flush();
    fs::last_write_time(path, saved);
  }

  static void ExpectFull(const absl::Status& status, const char* remedy) {
    EXPECT_TRUE(absl::IsResourceExhausted(status)) << status;
    EXPECT_SAYS(status.message(), "the data cache " + DataCacheFolder() + " is full");
    EXPECT_SAYS(status.message(), remedy);
  }

  const std::string outer_ = DataCacheFolder();
  std::string made_;
};

TEST_F(CacheTest, IsKeyedByContentAndGivesWhatConvertingGives) {
  const std::string lines = Records(5 * kMegabyte) + "{}";
  const std::string path = WriteScratch("large.jsonl", lines);
  const Corpus first = Load(path).value();
  ASSERT_FALSE(first.cache_folder.empty());
  const auto written = fs::last_write_time(first.cache_folder + "/0");
  const Corpus moved = Load(WriteScratch("elsewhere/large.jsonl", lines)).value();
  EXPECT_EQ(moved.cache_folder, first.cache_folder);
  EXPECT_EQ(fs::last_write_time(first.cache_folder + "/0"), written);
  EXPECT_EQ(moved.notes.at(0).code, "dropped_rows");

  const auto saved = fs::last_write_time(path);
  WriteScratch("large.jsonl", absl::StrReplaceAll(lines, {{"a\"}", "b\"}"}}));
  fs::last_write_time(path, saved);
  const Corpus edited = Load(path).value();
  EXPECT_TRUE(edited.parts[kTestPart].view().ends_with('b'));
  EXPECT_TRUE(first.parts[kTestPart].view().ends_with('a')) << "what is mapped stays as it was";
  EXPECT_FALSE(fs::exists(first.cache_folder));

  setenv("ABLATE_DATA_CACHE", (path + "/no folder").c_str(), 1);
  const Corpus uncached = Load(path).value();
  EXPECT_EQ(uncached.hash, edited.hash);
  EXPECT_EQ(uncached.notes, edited.notes);
}

TEST_F(CacheTest, DamageToAnyFileIsNoticedAndMended) {
  WriteScratch("damage.txt", MadeUpProse(400) + std::string(2'200'000, '\n') + MadeUpProse(400, 1));
  const auto seen = [] {
    const auto task = MakeTask("language_model",
                               "data: damage.txt, tokenizer: sentencepiece, vocabulary: 300, "
                               "length: 8, held_out_bytes: 256");
    return Fingerprint(*task) + task->info().data_hash + NotesOf(*task);
  };
  const std::string clean = seen();
  ASSERT_GE(Files().size(), 7) << "three splits, a model and three indexes";
  for (const fs::path& file : Files()) {
    FlipABit(file, fs::file_size(file) * 9 / 10);
    const std::string damaged = *ReadFile(file);
    EXPECT_EQ(seen(), clean) << file;
    EXPECT_TRUE(*ReadFile(file) != damaged) << file;
  }
}

TEST_F(CacheTest, ALargeEntryIsCheckedAgainAfterAWrite) {
  const std::string section = Use('a', 70 * kMegabyte)->folder + "/0";
  EXPECT_TRUE(Use('a').ok());
  EXPECT_EQ(made_, "a");
  FlipABit(section, 50 * kMegabyte);
  EXPECT_EQ(Use('a')->sections[0].view().find_first_not_of('a'), std::string::npos);
  fs::resize_file(section, 8);
  EXPECT_EQ(Use('a')->sections[0].size(), 3 * kMegabyte);
  EXPECT_EQ(made_, "aaa");
}

TEST_F(CacheTest, WhatWasUsedLongestAgoGoesFirst) {
  setenv("ABLATE_DATA_CACHE_GB", "0.01", 1);  // three entries
  for (const char name : std::string("abcadacdb")) {
    ASSERT_TRUE(Use(name).ok());
    EXPECT_LE(BytesKept(), 10 * kMegabyte);
    LetAMinutePass();
  }
  EXPECT_EQ(made_, "abcdb");
}

TEST_F(CacheTest, CopiesOfDeletedCorporaGoButNoFileOfTheUsers) {
  setenv("ABLATE_DATA_CACHE_GB", "0.007", 1);
  const std::string key(32, 'a');
  std::vector<std::string> theirs = {DataCacheFolder() + "/sst2/0", EntriesFolder() + "/mine/0",
                                     EntriesFolder() + "/" + key + "/index.json",
                                     Use('a')->folder + "/notes.txt"};
  for (const std::string& path : theirs) ASSERT_TRUE(WriteFileAtomically(path, "mine").ok());
  theirs.push_back(WriteScratch("linked/0", "mine"));
  fs::create_directory_symlink(fs::path(theirs.back()).parent_path(),
                               EntriesFolder() + "/pinned/" + key);
  for (int job = 0; job < 4; ++job) {
    LetAMinutePass();
    const std::string path =
        WriteScratch(absl::StrCat("job", job, ".jsonl"), Records(3 * kMegabyte + 2000 * job));
    ASSERT_TRUE(Load(path).ok());
    fs::remove(path);
    EXPECT_GT(BytesKept(), 5 * kMegabyte);
    EXPECT_LE(BytesKept(), 7 * kMegabyte);
  }
  for (const std::string& path : theirs) EXPECT_EQ(ReadFile(path).value_or(""), "mine") << path;
}

TEST_F(CacheTest, WhatIsMappedStays) {
  setenv("ABLATE_DATA_CACHE_GB", "0.011", 1);  // two entries
  const Converted held = Use('a', 5 * kMegabyte).value();
  LetAMinutePass();
  EXPECT_TRUE(Use('b', 5 * kMegabyte).ok());
  const Converted other = Use('c', 5 * kMegabyte).value();
  ExpectFull(Use('d', 5 * kMegabyte).status(), "ABLATE_DATA_CACHE_GB");
  EXPECT_TRUE(Use('a').ok());
  EXPECT_EQ(made_, "abcd");
}

TEST_F(CacheTest, ManyUsersAtOnceEachGetTheirOwnData) {
  setenv("ABLATE_DATA_CACHE_GB", "0.007", 1);
  std::vector<std::jthread> users;
  for (const char name : std::string("aabcd")) {
    users.emplace_back([name] {
      const std::string bytes(3 * kMegabyte, name);
      for (int i = 0; i < 5; ++i) {
        const auto entry =
            ConvertOnce({&name, 1}, [&] { return Converted{.sections = {SharedText(bytes)}}; });
        EXPECT_TRUE(entry.ok() && entry->sections[0].view() == bytes) << entry.status();
      }
    });
  }
  users.clear();
  EXPECT_LE(BytesKept(), 7 * kMegabyte);
}

TEST_F(CacheTest, AFullCacheOrDiskIsAnErrorThatNamesTheCache) {
  const std::string member = Gzip(std::string(8 * kMegabyte, 'a'));
  std::string members;  // 8 GB
  for (int i = 0; i < 1000; ++i) members += member;
  const std::string packed = WriteScratch("expands.txt.gz", members);
  const std::string plain = WriteScratch("plain.jsonl", Records(3 * kMegabyte));

  setenv("ABLATE_DATA_CACHE_GB", "lots", 1);
  EXPECT_SAYS(Load(plain).status().message(), "ABLATE_DATA_CACHE_GB must be a number");
  setenv("ABLATE_DATA_CACHE_GB", "0.002", 1);
  for (const std::string& path : {packed, plain})
    ExpectFull(Load(path).status(), "raise ABLATE_DATA_CACHE_GB");
  ExpectFull(TryTask("classification", "data: {path: plain.jsonl, overlap: keep}").status(),
             "ABLATE_DATA_CACHE_GB");
  unsetenv("ABLATE_DATA_CACHE_GB");

  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small = {kMegabyte, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const absl::Status statuses[] = {Load(packed).status(), Load(plain).status()};
  setrlimit(RLIMIT_FSIZE, &before);
  for (const absl::Status& status : statuses) ExpectFull(status, "set ABLATE_DATA_CACHE");
  EXPECT_LT(BytesKept(), 10'000) << "nothing half written stays";
  EXPECT_TRUE(Load(plain).ok());
}

}  // namespace
}  // namespace ablate
