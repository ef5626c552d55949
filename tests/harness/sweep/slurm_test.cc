// Needs a real Slurm with two nodes, which `tools/slurm_cluster start` provides.

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "tests/harness/sweep/any_sweep.h"

namespace ablate {
namespace {

INSTANTIATE_TEST_SUITE_P(Slurm, AnySweepTest,
                         testing::Combine(testing::Bool(), testing::Values(true)));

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

  // A study of the user's trainer, whose runs take a second or two.
  static void WriteSuite(std::string_view more) {
    Write("suite.yaml",
          absl::StrCat("settings: {pause: 1}\ntasks: [{kind: external, name: text}]\n", more));
  }

  // Stands in for a cluster that is set up otherwise: `script` runs in place of Slurm's `command`.
  static void Wrap(const std::string& command, std::string_view script) {
    Write("bin/" + command, absl::StrCat("#!/bin/bash\nPATH=${PATH#*:}\n", script, "\n"));
    std::filesystem::permissions("bin/" + command, std::filesystem::perms::owner_all);
  }

  std::unique_ptr<Subprocess> StartWrapped(std::string_view flags = "") const {
    const std::string line = absl::StrCat("PATH=$PWD/bin:$PATH exec $0 ", on_slurm_, " ", flags,
                                          " -- sh trainer.sh {settings}");
    return Subprocess::Start({"bash", "-c", line, DataPath("faulty_ablate")}).value();
  }

  static void Await(Subprocess& process, std::string_view words) {
    while (!absl::StrContains(process.output().Receive().value(), words)) continue;
  }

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

TEST_F(SlurmTest, ComparesTwoBranchesWithMain) {
  Write("suite.yaml", R"(baseline: {name: main, ref: main}
variants: [{name: good, ref: good}, {name: bad, ref: bad}]
tasks: [{name: text, kind: external}]
)");
  ASSERT_TRUE(Shell(R"(commit() { git -c user.name=t -c user.email=t@localhost commit -qam "$1"; }
git init -q -b main && git add trainer.sh && commit main
git checkout -qb good && sed -i 's/^gain=0/gain=0.5/' trainer.sh && commit good
git checkout -qb bad main && sed -i 's/^gain=0/gain=-0.5/' trainer.sh && commit bad)")
                  .Is(0));
  ASSERT_TRUE(Ablate(on_slurm_ + " -- sh trainer.sh").Is(0, "Submitted Slurm jobs"));
  EXPECT_EQ(Rows()["text/good"]["verdict"], "better");
  EXPECT_EQ(Rows()["text/bad"]["verdict"], "worse");
  EXPECT_FALSE(std::filesystem::exists("started"));
}

TEST_F(SlurmTest, SurvivesARequeueAKilledJobAndAKilledWatcher) {
  Write("suite.yaml", R"(
seeds: 4
model: {layers: 1, width: 16, heads: 2, ffn_width: 32, feed_forward: {kind: faulty, fault: slow}}
training: {steps: 1200, batch: 4, learning_rate: 3e-3}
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

  // The second command waits for the first's jobs, and submits the lost run again.
  const Outcome outcome = Finish(*second);
  EXPECT_TRUE(outcome.Is(0, "1 run to train, 3 stored"));
  EXPECT_TRUE(outcome.Is(0, "submitting their runs again"));
  EXPECT_EQ(AllBits(), AllBits("local"));
}

TEST_F(SlurmTest, StandbyJobsTakeTheRoundsToTheReportUnattended) {
  WriteSuite("seeds: auto\nmax_seeds: 4\nvariants: [{name: same, settings: {gain: 0.001}}]");
  const auto command = StartWrapped("--set tasks.text.margin=1e-6 --set settings.pause=0");
  Await(*command, "Submitted");
  command->Signal(SIGKILL);
  ASSERT_TRUE(Eventually([] { return std::filesystem::exists("runs/suite/report.json"); }));
  EXPECT_EQ(Rows()["text/same"]["values"].array()->size(), 4);
}

TEST_F(SlurmTest, StartsTheNextRoundWhileASlowRunHoldsItsWave) {
  WriteSuite(R"(seeds: auto
max_seeds: 4
variants: [{name: same, settings: {gain: 0.001}}, {name: slow, settings: {gain: 1, fault: held}}])");
  const auto command = StartWrapped("--set tasks.text.margin=1e-6 --set settings.pause=0");
  EXPECT_TRUE(Eventually([] {
    return std::ranges::count(ReadFile("started").value_or(""), '\n') > 9;  // three seeds of each
  }));
  Write("released", "");
  EXPECT_TRUE(Finish(*command).Is(0));
  EXPECT_EQ(Rows()["text/same"]["values"].array()->size(), 4);
}

TEST_F(SlurmTest, FindsItsJobsDespiteFiltersAnotherClusterAndAnOutage) {
  WriteSuite("seeds: 2");
  Wrap("sbatch", R"(echo "$(sbatch "${@/#--clusters=far/--parsable}");far")");
  Wrap("scancel", R"([[ $1 != --clusters=far ]] || scancel "${@:2}")");
  Wrap("squeue", R"([[ ! -e down ]] || { echo "Unable to contact slurm controller"; exit 1; }
[[ $1 != --clusters=far ]] || { echo "CLUSTER: far"; squeue "${@:2}"; })");
  setenv("SQUEUE_PARTITION", "other", 1);
  setenv("SQUEUE_NAMES", "other", 1);
  Write("down", "");
  const auto command = StartWrapped("--sbatch=--clusters=far --set settings.pause=14");
  unsetenv("SQUEUE_PARTITION");
  unsetenv("SQUEUE_NAMES");
  Await(*command, "Submitted");
  sleep(12);
  std::filesystem::remove("down");
  const Outcome outcome = Finish(*command);
  EXPECT_TRUE(outcome.Is(0, "Waiting for 2 jobs"));
  EXPECT_FALSE(absl::StrContains(outcome.output, "Submitted")) << outcome.output;
}

TEST_F(SlurmTest, KeepsUnderALimitOnSubmittedJobs) {
  WriteSuite("seeds: 5");
  Wrap("sbatch", R"(more=1
[[ ! $* =~ --array=0-([0-9]+) ]] || more=$((BASH_REMATCH[1] + 1))
(($(squeue --noheader --array --states=PD,R | wc -l) + more <= 3)) || { echo AssocMaxSubmitJobLimit; exit 1; }
sbatch "$@")");
  EXPECT_TRUE(Finish(*StartWrapped()).Is(0));
  EXPECT_EQ(Rows()["text/baseline"]["values"].array()->size(), 5);
}

TEST_F(SlurmTest, ResubmitsAfterPreemptionOrAMemoryKillButNotAfterScancel) {
  WriteSuite("seeds: 2");
  EXPECT_TRUE(Finish(*StartWrapped("--set settings.fault=killed_once"))
                  .Is(0, "submitting their runs again"));

  for (const bool preempted : {false, true}) {
    if (preempted) Wrap("squeue", R"(squeue "$@" | sed s/CANCELLED/PREEMPTED/)");
    const auto command = StartWrapped("--set settings.pause=4");
    Await(*command, "Waiting for");
    ASSERT_TRUE(OutputOf({"scancel", absl::StrCat("--name=sweep", getpid())}).ok());
    const Outcome outcome = Finish(*command);
    EXPECT_TRUE(preempted ? outcome.Is(0, "submitting their runs again")
                          : outcome.Is(1, "the jobs were cancelled"));
  }
}

}  // namespace
}  // namespace ablate
