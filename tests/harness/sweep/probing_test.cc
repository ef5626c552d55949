// Series of tasks, probes and the `probe` command, as a user meets them.

#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "results/store/store.h"
#include "tests/harness/sweep/fixture.h"

namespace ablate {
namespace {

using ProbingTest = ProgramTest;

std::string SuiteWith(std::string_view task_keys) {
  return absl::StrCat(R"(seeds: 2
variants: [learned_position]
model: {architecture: encoder, layers: 1, width: 16, heads: 2}
training: {steps: 6, batch: 4, learning_rate: 3e-3}
tasks:
  - kind: polynomial
    held_out: 16
    )",
                      task_keys, "\n");
}

TEST_F(ProbingTest, ASeriesIsATaskForEachValueWithCurvesInTheReport) {
  Write("suite.yaml",
        SuiteWith("vary: {length: [4, 6]}\n    probes: {attack: {l2: [1, 2], methods: fgsm}}"));
  ASSERT_TRUE(Sweep().Is(0, "8 runs to train"));
  const Json row = Rows()["polynomial length=6/learned_position"];
  EXPECT_GT(row["other_metrics"]["fgsm_l2_rise@radius=2"]["mean"].number(), 0);
  const std::string report = ReadFile("runs/suite/report.md").value();
  for (const char* picture : {"pictures/lines-polynomial-length-6-curves.svg",
                              "pictures/lines-polynomial-against-length.svg"}) {
    EXPECT_TRUE(absl::StrContains(report, picture)) << picture;
    EXPECT_TRUE(std::filesystem::exists(absl::StrCat("runs/suite/", picture)));
  }
  ASSERT_TRUE(Ablate("probe runs/suite --tasks polynomial --variants vanilla").Is(0));
  EXPECT_TRUE(absl::StrContains(ReadFile("runs/suite/probe.md").value(),
                                "16 test examples of 6 positions"));
  EXPECT_TRUE(Sweep("--tasks polynomial --dry-run").Is(0, "0 runs to train, 8 stored"));
  EXPECT_TRUE(Sweep("--tasks 'polynomial length=4' --dry-run").Is(0, "0 runs to train, 4 stored"));
  EXPECT_TRUE(
      Sweep("--set tasks.polynomial.probes.attack.l2=3 --dry-run").Is(0, "8 runs to train"));
  EXPECT_TRUE(Sweep("--set first_seed=2").Is(0, "4 runs to train, 4 stored"));
  EXPECT_EQ(Rows()["polynomial length=4/vanilla"]["seeds"].Compact(), "[2,3]");
}

TEST_F(ProbingTest, MistakesAreRefusedBeforeAnyTrainingWithTheirLine) {
  for (const auto& [keys, said] : std::map<std::string, std::string>{
           {"probes: [shufle]", "did you mean 'shuffle'"},
           {"probes: {attack: {}}", "an attack needs a method, and radii"},
           {"probes: {kernel: {examples: 9000}}", "a kernel takes at most 8192"},
           {"probes: {learning_curve: {metrics: accuracy}}", "unknown metric 'accuracy'"},
           {"probes: {corpus_symmetry: {length: 20}}", "too few of the task's examples"},
           {"vary: {length: [4, 4]}", "two tasks are named"},
           {"vary: {length: [4, many]}", "many"},
           {"vary: {lenght: [4]}", "did you mean 'length'"},
           {"vary: [4]", "vary takes one key"},
           {"published: {scores: {vanilla: good}}", "good"}}) {
    Write("suite.yaml", SuiteWith(keys));
    const Outcome outcome = Sweep();
    EXPECT_TRUE(outcome.Is(2, said));
    EXPECT_TRUE(
        outcome.Is(2, absl::StrContains(said, "two tasks") ? "suite.yaml:6" : "suite.yaml:8"));
  }
  EXPECT_FALSE(std::filesystem::exists("runs"));
}

TEST_F(ProbingTest, WhatAFileCannotGiveIsRefused) {
  WriteTinySuite("");
  EXPECT_TRUE(
      Sweep("--set tasks.text.probes.kernel.examples=8").Is(2, "no probabilities, so no loss"));
  Write("suite.yaml", kTransferSuite);
  for (const char* key : {"training", "probes.learning_curve", "probes.rademacher"}) {
    EXPECT_TRUE(Sweep(absl::StrCat("--set tasks.labels.", key, ".examples=9999"))
                    .Is(2, "asks for 9999, but the task has only"));
  }
}

TEST_F(ProbingTest, ProbeDrawsTheVeryModelThatWasScored) {
  Write("suite.yaml", SuiteWith(""));
  ASSERT_TRUE(Sweep("--out kept --keep-weights").Is(0));
  ASSERT_TRUE(Sweep().Is(0));
  const Outcome kept = Ablate("probe kept --seed 2");
  ASSERT_TRUE(kept.Is(0, "kept/probe.html"));
  EXPECT_FALSE(absl::StrContains(kept.output, "again"));
  ASSERT_TRUE(Ablate("probe runs/suite --seed 2").Is(0, "again, since its weights were not kept"));
  ASSERT_TRUE(Ablate("probe kept --out first_seed").Is(0));

  const std::string picture = "/pictures/matrix-learned-position-on-polynomial-attention.svg";
  EXPECT_EQ(ReadFile("runs/suite" + picture).value(), ReadFile("kept" + picture).value());
  EXPECT_NE(ReadFile("first_seed" + picture).value(), ReadFile("kept" + picture).value());
  EXPECT_TRUE(Ablate("probe kept --variants rope").Is(2, "unknown variant 'rope'"));
  EXPECT_TRUE(Ablate("probe kept --seed 9").Is(2, "no such run"));
  EXPECT_TRUE(Ablate("probe nowhere").Is(2, "holds no results"));
}

TEST_F(ProbingTest, ProbeWarnsIfTrainingAgainGivesAnotherScore) {
  Write("suite.yaml", SuiteWith(""));
  ASSERT_TRUE(Sweep().Is(0));
  const Outcome same = Ablate("probe runs/suite --seed 2");
  ASSERT_TRUE(same.Is(0, "weights were not kept"));
  EXPECT_FALSE(absl::StrContains(same.output, "warning")) << same.output;

  RunRecord record = Record(Cells().begin()->second.runs.front());
  for (auto& [name, value] : record.test.metrics) value = 0.125;
  ASSERT_TRUE(ResultStore("runs/suite").SaveRecord(record).ok());
  EXPECT_TRUE(Ablate("probe runs/suite").Is(0, "and the stored run's 0.125"));
}

TEST_F(ProbingTest, ProbeRefusesARunWhoseDataHasChanged) {
  WriteTinySuite("");
  ASSERT_TRUE(Sweep().Is(0));
  Write("text.txt", ReadFile("text.txt").value() + "more");
  EXPECT_TRUE(Ablate("probe runs/suite").Is(2, "has changed"));
}

}  // namespace
}  // namespace ablate
