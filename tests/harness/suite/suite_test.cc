#include "harness/variant/resolved_suite.h"

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "base/files.h"
#include "gtest/gtest.h"

namespace ablate {
namespace {

using Names = std::vector<std::string>;

constexpr std::string_view kStudy = R"(
name: study
x-short: &short {steps: 10}
variants:
  - rope + gated
  - vanilla
  - {name: copy, init_seed: 1}
seeds: 5
budget: flops
match: parameters
timeout: 15m
model: {layers: 3}
training: {steps: 1e3, learning_rate: [3e-3, 1e-3]}
sizes: {small: {width: 32}, large: {width: 128, training: {batch: 4}}}
tasks:
  - {name: tune, kind: text, init_from: pre.v1, margin: 0.02}
  - name: pre.v1
    kind: text
    data: {path: novel.txt}
    model: {architecture: encoder, mixer: conv}
    training: {<<: *short, learning_rate: 0.1}
  - recall
)";

ResolvedSuite Study(const SuiteOverrides& overrides = {}) {
  return ResolveSuite(ParseSuite(kStudy, "/studies/s.yaml", overrides)).value();
}

template <typename T>
Names NamesOf(const std::vector<T>& items) {
  Names names;
  for (const T& item : items) names.push_back(item.name);
  return names;
}

TEST(Suite, ReadsEveryKey) {
  const ResolvedSuite suite = Study();
  EXPECT_EQ(suite.name, "study");
  EXPECT_EQ(suite.folder, "/studies");
  EXPECT_EQ(NamesOf(suite.variants), (Names{"vanilla", "rope+gated", "copy"}));
  EXPECT_EQ(suite.variants[1].parts, (Names{"rope", "gated"}));
  EXPECT_EQ(suite.sizes, (Names{"small", "large"}));
  EXPECT_EQ(suite.seeds, 5);
  EXPECT_EQ(suite.budget, Budget::kFlops);
  EXPECT_TRUE(suite.match_parameters);
  EXPECT_EQ(suite.timeout_seconds, 900);

  const auto& large_copy = suite.configs[2][1][2];
  EXPECT_EQ(large_copy.init_seed, 1);
  EXPECT_EQ(large_copy.model.layers, 3);
  EXPECT_EQ(large_copy.model.head_width, 32);
  EXPECT_EQ(large_copy.training.batch, 4);
  EXPECT_EQ(large_copy.training.steps, 1000);
  EXPECT_EQ(large_copy.training.learning_rate, 3e-3);
  EXPECT_EQ(large_copy.learning_rates, (std::vector{1e-3, 3e-3}));
}

TEST(Suite, ATaskFollowsItsSourceAndTakesItsModelButNotItsTraining) {
  const ResolvedSuite suite = Study({.tasks = {"tune"}});
  ASSERT_EQ(NamesOf(suite.tasks), (Names{"pre.v1", "tune"}));
  EXPECT_EQ(suite.configs[0][0][0].training.steps, 10);
  EXPECT_EQ(suite.configs[1][0][0].training.steps, 1000);
  EXPECT_EQ(suite.configs[1][0][0].model.architecture, Architecture::kEncoder);
  EXPECT_EQ(suite.tasks[1].margin, 0.02);
}

TEST(Suite, TheCommandLineSelectsAndTheBaselineStays) {
  const ResolvedSuite suite = Study({.variants = {"copy+alibi"}, .tasks = {"recall"}, .seeds = 2});
  EXPECT_EQ(NamesOf(suite.variants), (Names{"vanilla", "copy+alibi"}));
  EXPECT_EQ(NamesOf(suite.tasks), Names{"recall"});
  EXPECT_EQ(suite.seeds, 2);
  EXPECT_EQ(Study({.variants = {"all"}, .tasks = {"recall"}}).variants.size(), 16);
}

TEST(Suite, SetWinsOverTasksAndSizesUnlessItNamesOne) {
  const ResolvedSuite suite = Study(
      {.sets = {"tasks.tune.training.steps=5", "training.steps=200", "training={batch: 2}",
                "tasks.recall.length=32", "tasks.pre.v1.model.mixer.taps=3", "model.width=16"}});
  const auto& pretraining = suite.configs[0][1][0];
  EXPECT_EQ(pretraining.training.steps, 200);
  EXPECT_EQ(pretraining.training.batch, 2);
  EXPECT_EQ(pretraining.training.learning_rate, 0.1);
  EXPECT_EQ(pretraining.model.width, 16);
  EXPECT_EQ(ToJson(pretraining.model)["mixer"]["taps"], Json(3));
  EXPECT_EQ(suite.configs[1][0][0].training.steps, 5);
  EXPECT_EQ(suite.tasks[2].options.Int("length"), 32);
}

TEST(Suite, APathInSetIsRelativeToTheUser) {
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(testing::TempDir());
  ASSERT_TRUE(WriteFileAtomically("mine.txt", "text").ok());
  const ResolvedSuite suite = Study({.sets = {"tasks.pre.v1.data.path=mine.txt"}});
  EXPECT_EQ(suite.tasks[0].options.Tree("data").Find("path")->text,
            std::filesystem::absolute("mine.txt"));
  std::filesystem::current_path(before);
}

void ExpectRefusal(const absl::StatusOr<ResolvedSuite>& suite, std::string_view start) {
  EXPECT_TRUE(absl::IsInvalidArgument(suite.status())) << start;
  EXPECT_EQ(suite.status().message().substr(0, start.size()), start);
}

TEST(Suite, AMistakeGetsItsLineAndTheNearestName) {
  const std::pair<std::string, std::string> cases[] = {
      {"varaints: [rope]", "unknown suite option 'varaints'; did you mean 'variants'?"},
      {"variants: [gated+ropr]", "unknown variant 'ropr'; did you mean 'rope'?"},
      {"baseline: vanila", "unknown variant 'vanila'; did you mean 'vanilla'?"},
      {"variant_options: {swich: {}}", "unknown variant 'swich'; did you mean 'switch'?"},
      {"model: {widht: 8}", "unknown model key 'widht'; did you mean 'width'?"},
      {"model: {mixer: atention}", "unknown mixer 'atention'; did you mean 'attention'?"},
      {"model: {width: x2}", "only a variant can give a size relative"},
      {"training: {step: 8}", "unknown training key 'step'; did you mean 'steps'?"},
      {"training: {steps: 0}", "steps must be at least 1"},
      {"training: {learning_rate: .nan}", "learning_rate must be a finite number"},
      {"training: {learning_rate: []}", "learning_rate needs a value"},
      {"budget: flop", "unknown budget 'flop'; did you mean 'flops'?"},
      {"timeout: soon", "timeout must be a time"},
      {"variants: [{name: rope}]", "a variant named 'rope' is already defined"},
      {"variants: [{name: a, norm: rms}]", "'norm' belongs under the variant's `model`"},
      {"variants: [{name: a, model: {architecture: encoder}}]", "a variant cannot set"},
      {"- recal", "unknown task kind 'recal'; did you mean 'recall'?"},
      {"- {knid: text}", "unknown task key 'knid'; did you mean 'kind'?"},
      {"- {kind: text, lenght: 3}", "unknown text key 'lenght'; did you mean 'length'?"},
      {"- recall", "two tasks are named 'recall'"},
      {"- {kind: text, init_from: recal}", "unknown task 'recal'; did you mean 'recall'?"},
      {"- {kind: text, init_from: text}", "init_from makes a cycle: text -> text"},
  };
  for (const auto& [line, cause] : cases) {
    ExpectRefusal(ResolveSuite(ParseSuite("tasks:\n- recall\n" + line, "s.yaml")),
                  "s.yaml:3: " + cause);
  }
  ExpectRefusal(ResolveSuite(ParseSuite("seeds: 3", "s.yaml")),
                "s.yaml:1: a suite needs at least one task");
  ExpectRefusal(ResolveSuite(ParseSuite("", "s.yaml")), "s.yaml:1: a suite is a mapping");
}

TEST(Suite, AMistakeOnTheCommandLineIsPlacedThere) {
  ExpectRefusal(ResolveSuite(LoadSuite("tiyn")), "unknown suite 'tiyn'; did you mean 'tiny'?");
  ExpectRefusal(ResolveSuite(LoadSuite("missing.yaml")), "missing.yaml: No such file");
  ExpectRefusal(ResolveSuite(LoadSuite("tiny", {.tasks = {"recal"}})),
                "--tasks: unknown task 'recal'");
  ExpectRefusal(ResolveSuite(LoadSuite("tiny", {.sets = {"seeds"}})),
                "--set seeds: expected KEY=VALUE");
  ExpectRefusal(ResolveSuite(LoadSuite("tiny", {.sets = {"training.step=3"}})),
                "--set training.step=3: unknown training key 'step'; did you mean 'steps'?");
  ExpectRefusal(ResolveSuite(LoadSuite("tiny", {.sets = {"tasks.recal.length=3"}})),
                "--set tasks.recal.length=3: unknown task 'recal'; did you mean 'recall'?");
}

TEST(Suite, LoadsBuiltInsAndFiles) {
  EXPECT_EQ(ResolveSuite(LoadSuite("tiny"))->name, "tiny");
  EXPECT_EQ(BuiltInSuites()->front().cost, "Nothing.");
  const std::string path = testing::TempDir() + "mine.yaml";
  ASSERT_TRUE(WriteFileAtomically(path, "summary: café\r\ntasks: [recall]").ok());
  const ResolvedSuite suite = ResolveSuite(LoadSuite(path)).value();
  EXPECT_EQ(suite.name, "mine");
  EXPECT_EQ(ResolveSuite(ParseSuite(suite.text, suite.source))->summary, "café");
}

}  // namespace
}  // namespace ablate
