// Rounds, designs and `--time`, as a user meets them. tests/harness/search has the rules.

#include "absl/strings/str_cat.h"
#include "tests/harness/sweep/any_sweep.h"

namespace ablate {
namespace {

INSTANTIATE_TEST_SUITE_P(Local, AnySweepTest,
                         testing::Combine(testing::Bool(), testing::Values(false)));

using RoundsTest = ProgramTest;

TEST_F(RoundsTest, StopsOnTimeWithATableAndGoesOn) {
  WriteTinySuite("variants: [{name: slow, model: {feed_forward: {kind: faulty, fault: slow}}}]");
  const std::string flags = "--seeds auto --set max_seeds=3 --set training.steps=250 --jobs 1";
  const Outcome stopped = Sweep(flags + " --time 1.5s");  // its sleeps alone take 3 seconds
  EXPECT_TRUE(stopped.Is(0, "The time is up, with "));
  EXPECT_TRUE(stopped.Is(0, "The same command goes on"));
  EXPECT_TRUE(Rows()["text/slow"]["status"] == "pending");
  ASSERT_TRUE(Sweep(flags + " --time 1h").Is(0));
  ASSERT_TRUE(Sweep(flags + " --out unbroken --jobs 6").Is(0));
  EXPECT_EQ(AllBits(), AllBits("unbroken"));
  EXPECT_TRUE(Sweep("--time soon").Is(2, "--time"));
  EXPECT_TRUE(Sweep("--seeds many").Is(2, "--seeds must be auto or"));
}

TEST_F(RoundsTest, ATerminalShowsTheTableAndTheRunningLoss) {
  WriteTinySuite("variants: [{name: slow, model: {feed_forward: {kind: faulty, fault: slow}}}]");
  const Outcome shown = Shell(
      "TERM=xterm script -qec '$ABLATE run suite.yaml --no-check --jobs 1 --set "
      "training.steps=200' /dev/null");
  for (const char* part :
       {"slow on text     1 seed", "slow on text, seed 2: ", "%, loss ", " left"})
    EXPECT_TRUE(shown.Is(0, part)) << part;
}

TEST_F(RoundsTest, ShardsTakeWholeTablesWithTheirPretraining) {
  Write("suite.yaml",
        absl::StrCat(kTransferSuite, "sizes: {small: {width: 8}, large: {width: 16}}\n"));
  const std::string flags =
      "--seeds auto --set max_seeds=4 --set max_tuning_seeds=1 --set training.steps=4 --variants "
      "rope";
  ASSERT_TRUE(Sweep(flags).Is(0));
  ASSERT_TRUE(Sweep(flags + " --shard 1/2 --out parts").Is(0));
  EXPECT_TRUE(Rows("parts")["labels/large/rope"]["status"] == "pending");
  ASSERT_TRUE(Sweep(flags + " --shard 2/2 --out parts").Is(0));
  EXPECT_EQ(AllBits("parts"), AllBits());
}

TEST_F(RoundsTest, TheBaselineUnderAnotherNameIsNotTrained) {
  WriteTinySuite("baseline: rope+swiglu\nvariants: [rope]");
  EXPECT_TRUE(Sweep().Is(0, "2 runs to train"));
  EXPECT_TRUE(Rows()["text/rope"]["status"] == "n/a");
  EXPECT_TRUE(Rows()["text/rope"]["verdict"].is_null());
  EXPECT_EQ(Cells()["text/rope"].reason, "it is the baseline, rope+swiglu, under another name");
}

TEST_F(RoundsTest, ASuiteKeepsANameThatWasLaterBuiltIn) {
  WriteTinySuite("variants: [{name: unscaled_bias, model: {layers: 2}}]");
  ASSERT_TRUE(Sweep("--seeds 1").Is(0));
  EXPECT_GT(Cells()["text/unscaled_bias"].parameters, Cells()["text/vanilla"].parameters);
}

TEST_F(RoundsTest, RefusesToTuneWhatASizeOrABudgetSets) {
  WriteTinySuite("tune: {model.width: [16, 32]}\nsizes: {small: {width: 16}, large: {width: 64}}");
  EXPECT_TRUE(Sweep().Is(2, "suite.yaml:6: model.width cannot be tuned: the size 'small' sets it"));
  WriteTinySuite("tune: {training.steps: [10, 20]}\nbudget: flops");
  EXPECT_TRUE(Sweep().Is(2, "the budget sets it"));
}

TEST_F(RoundsTest, SaysWhichOptionsAPatchDrops) {
  Write("suite.yaml", R"(
seeds: 1
model: {layers: 1, width: 16, heads: 2, position: {kind: rope, base: 100}}
training: {steps: 2, batch: 4}
variants: [alibi]
tasks: [recall]
)");
  ASSERT_TRUE(Sweep().Is(0));
  EXPECT_NE(Cells()["recall/alibi"].notes.at(0).text.find("base"), std::string::npos);
}

}  // namespace
}  // namespace ablate
