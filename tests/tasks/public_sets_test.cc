// The figures here were counted from the files by other means.

#include <gtest/gtest.h>

#include <cstdlib>

#include "harness/config/yaml.h"
#include "tasks/data/corpus.h"
#include "tasks/data/examples.h"
#include "tests/tasks/support.h"

namespace ablate {
namespace {

class PublicSetsTest : public testing::Test {
 protected:
  void SetUp() override {
    if (absl::NullSafeStringView(std::getenv("ABLATE_DATA_MIRROR")).empty()) {
      GTEST_SKIP() << "set ABLATE_DATA_MIRROR to test the public data sets";
    }
  }

  static ExampleSplits Load(const std::string& name) {
    const Options options = *Options::Parse(*ParseYaml("data: " + name, ""), DataOptions("0"), "");
    return LoadExamples(*DataSource::FromOptions(options, ""), {}, 1 << 20).value();
  }
};

TEST_F(PublicSetsTest, EverySetOfExamplesHasItsRows) {
  const std::map<std::string, std::vector<size_t>> sizes = {
      {"multi30k", {29000, 1014, 1000}},   {"scan", {16728, 0, 4182}},
      {"scan_length", {16990, 0, 3920}},   {"scitldr", {1992, 619, 618}},
      {"sst2", {6920, 872, 1821}},         {"trec", {5452, 0, 500}},
      {"webquestions", {3023, 755, 2032}}, {"wic", {5428, 638, 1400}}};
  for (const PublicSet& set : PublicSets()) {
    if (set.format == DataFormat::kText) continue;
    const ExampleSplits splits = Load(std::string(set.name));
    std::vector<size_t> found;
    found.reserve(splits.parts.size());
    for (const auto& part : splits.parts) found.push_back(part.size());
    EXPECT_EQ(found, sizes.at(std::string(set.name))) << set.name;
  }
}

TEST_F(PublicSetsTest, OddFormatsAreTakenApart) {
  const auto has = [](const std::string& name, DataPart part, const TextExample& example) {
    const ExampleList examples = Load(name).parts[part];
    int64_t copies = 0;
    for (int64_t i = 0; i < examples.size(); ++i) copies += examples[i] == example ? 1 : 0;
    return copies == 1;
  };
  EXPECT_TRUE(has("trec", kTestPart, {{"How far is it from Denver to Aspen ?"}, {"NUM"}}));
  EXPECT_TRUE(has("scan_length", kTrainPart, {{"jump twice"}, {"I_JUMP I_JUMP"}}));
  EXPECT_TRUE(has("wic", kValidationPart,
                  {{"board : Room and board .", "He nailed boards across the windows ."}, {"F"}}));
}

TEST_F(PublicSetsTest, TasksTellOfOverlapAndLicences) {
  const auto trec = MakeTask("classification", "data: trec, validation_share: 0");
  EXPECT_EQ(trec->info().shape.outputs, 6);
  EXPECT_SAYS(NotesOf(*trec), "11 of 500 test rows also occur in train");
  EXPECT_SAYS(NotesOf(*MakeTask("classification", "data: wic")), "non-commercial");
}

TEST_F(PublicSetsTest, RunningTextsLoad) {
  const auto task = MakeTask("language_model",
                             "data: tinyshakespeare, tokenizer: characters, special_tokens: false, "
                             "validation_share: 0, test_share: 0.1, held_out_bytes: 120000");
  EXPECT_EQ(task->info().shape.vocabulary, 65);
  EXPECT_FALSE(task->info().has_validation);
  ScriptedModel model(*task);
  task->Evaluate(Split::kTest, model);
  int64_t scored = 0;
  for (const Batch& batch : model.seen) scored += batch.CountScored();
  EXPECT_EQ(scored, 111539);
  EXPECT_EQ(Refusal("language_model", "data: wikitext2"), "loaded");
}

TEST_F(PublicSetsTest, NovelsAreHeldOutWhole) {
  const Options options = *Options::Parse(*ParseYaml("data: novels", ""), DataOptions("0.05"), "");
  const Corpus corpus = LoadCorpus(*DataSource::FromOptions(options, "")).value();
  EXPECT_GT(corpus.parts[kTrainPart].size(), 23'000'000);
  for (const DataPart part : kDataParts) {
    const std::string_view text = corpus.parts[part].view();
    EXPECT_EQ(text.find("Durbeyfield") != std::string_view::npos, part == kTestPart);
    EXPECT_EQ(text.find("Misselthwaite") != std::string_view::npos, part == kValidationPart);
    EXPECT_EQ(text.find("\r\n"), std::string_view::npos);
  }
}

}  // namespace
}  // namespace ablate
