#include "tests/harness/sweep/any_sweep.h"

#include <csignal>

#include "absl/strings/str_cat.h"

namespace ablate {
namespace {

constexpr std::string_view kExternalSuite = R"(
seeds: auto
max_seeds: 5
max_tuning_seeds: 2
settings: {gain: 0, pause: 0.05}
tune: {rate: [1, 2]}
variants: [{name: slow, settings: {gain: 0.001}}, {name: stuck, settings: {gain: -1, rate: 2}}]
tasks: [{kind: external, name: text, margin: 1e-6, sources: trainer.sh}]
)";

TEST_P(AnySweepTest, TunesTakesRoundsSurvivesAKillAndConfirms) {
  const auto [external, on_slurm] = GetParam();
  Write("suite.yaml", external ? kExternalSuite : kRoundsSuite);
  const std::string program = external ? " -- sh trainer.sh {settings}" : "";
  const std::string where = on_slurm ? " --slurm" : " --jobs 2";
  ASSERT_TRUE(Sweep("--out reference --jobs 1" + program).Is(0));

  const auto killed = Start("run suite.yaml --no-check" + where + program);
  ASSERT_TRUE(Eventually([] { return FilesIn("runs/suite/records").size() >= 3; }));
  killed->Signal(SIGKILL);
  EXPECT_TRUE(Finish(*killed).Is(-1));
  ASSERT_TRUE(Sweep(where + program).Is(0));
  EXPECT_EQ(AllBits(), AllBits("reference"));
  EXPECT_TRUE(FilesIn("runs/suite/replaced").empty());

  auto cells = Cells();
  auto rows = Rows();
  EXPECT_GE(cells["text/slow"].tuning.size(), 2);
  EXPECT_EQ(cells["text/slow"].tuned, Cells("reference")["text/slow"].tuned);
  EXPECT_EQ(cells["text/slow"].tuned.size(), 1);
  EXPECT_TRUE(rows["text/stuck"]["verdict"] == "worse");
  EXPECT_LT(cells["text/stuck"].runs.size(), 5);
  EXPECT_EQ(cells["text/slow"].runs.size(), 5);
  EXPECT_TRUE(Sweep(where + program).Is(0, " 0 runs to train"));

  ASSERT_TRUE(Ablate("confirm runs/suite --variants slow --seeds 2" + where + program)
                  .Is(0, "4 runs to train"));
  EXPECT_EQ(Cells()["text/slow"].confirmation.at(1).tuned, cells["text/slow"].tuned);
}

}  // namespace
}  // namespace ablate
