// Needs a real Slurm with two nodes, which `tools/slurm_cluster start` provides.

#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "tests/harness/sweep/fixture.h"

namespace ablate {
namespace {

class SlurmTest : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    ASSERT_NE(std::getenv("SLURM_CONF"), nullptr) << "start a cluster with tools/slurm_cluster";
  }

  // The user's own option names the jobs, which shows that it is passed through.
  const std::string name_ = absl::StrCat("--job-name=sweep", getpid());
  const std::string on_slurm_ =
      "run suite.yaml --no-check --checkpoint-seconds 0.1 --slurm --sbatch=" + name_;

  // Waits for a run that is under way on a node, and gives its job.
  std::string JobInMidRun() const {
    std::string found;
    EXPECT_TRUE(Eventually([&] {
      if (FilesIn("runs/suite/checkpoints").empty()) return false;
      const std::vector<std::string> jobs =
          OutputOf({"squeue", "--noheader", "--states=RUNNING", "--format=%i",
                    absl::StrCat("--name=sweep", getpid())})
              .value();
      if (!jobs.empty()) found = jobs.front();
      return !jobs.empty();
    }));
    return found;
  }
};

TEST_F(SlurmTest, TunesAndFineTunesToTheSameBitsAsOneMachine) {
  Write("suite.yaml", kTransferSuite);
  ASSERT_TRUE(Sweep("--out local").Is(0));
  ASSERT_TRUE(Ablate(on_slurm_).Is(0, "Submitted Slurm jobs"));
  EXPECT_EQ(AllBits(), AllBits("local"));
  EXPECT_GT(Rows()["labels/slow"]["step_ms"].number(), 0);
  EXPECT_TRUE(FilesIn("runs/suite/replaced").empty());
  for (const std::string& file : FilesIn("runs/suite/slurm")) {
    if (!file.ends_with(".log")) continue;
    EXPECT_FALSE(absl::StrContains(ReadFile(file).value(), "Another sweep")) << file;
  }

  const Outcome again = Ablate(on_slurm_);
  EXPECT_TRUE(again.Is(0, "0 runs to train"));
  EXPECT_FALSE(absl::StrContains(again.output, "Submitted"));
  EXPECT_TRUE(
      Ablate(on_slurm_ + " --seeds 3 --sbatch=--partition=missing").Is(2, "invalid partition"));
}

TEST_F(SlurmTest, SurvivesARequeueAKilledJobAndAKilledWatcher) {
  Write("suite.yaml", R"(
seeds: 4
model: {layers: 1, width: 16, heads: 2, ffn_width: 32, feed_forward: {kind: faulty, fault: slow}}
training: {steps: 1200, batch: 4}
tasks: [recall]
)");
  ASSERT_TRUE(Sweep("--out local --jobs 4").Is(0));
  const auto first = Start(on_slurm_);
  const std::string requeued = JobInMidRun();
  ASSERT_TRUE(OutputOf({"scontrol", "requeue", requeued}).ok());
  first->Signal(SIGKILL);
  EXPECT_TRUE(Finish(*first).Is(-1, "Submitted"));

  const auto second = Start(on_slurm_);
  std::string killed;
  ASSERT_TRUE(Eventually([&] { return (killed = JobInMidRun()) != requeued; }));
  ASSERT_TRUE(OutputOf({"scancel", "--signal=KILL", "--full", killed}).ok());

  // The second command waits for the first's jobs, and submits the lost run, which is lost again.
  std::string said;
  while (!absl::StrContains(said, "Submitted")) said += second->output().Receive().value();
  EXPECT_TRUE(absl::StrContains(said, "1 run to train, 3 stored")) << said;
  ASSERT_TRUE(OutputOf({"scancel", JobInMidRun()}).ok());
  EXPECT_TRUE(Finish(*second).Is(0, "submitting their runs again"));
  EXPECT_EQ(AllBits(), AllBits("local"));
}

}  // namespace
}  // namespace ablate
