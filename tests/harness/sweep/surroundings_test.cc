// What the files, the machine and the shell around a sweep can do to it.

#include <sched.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/files.h"
#include "base/process/resources.h"
#include "base/random.h"
#include "tests/harness/sweep/fixture.h"

namespace ablate {
namespace {

constexpr std::string_view kSlow =
    "variants: [{name: slow, model: {feed_forward: {kind: faulty, fault: slow}}}]\n";

class SurroundingsTest : public ProgramTest {
 protected:
  static std::string WriteLargeCorpus(size_t bytes) {
    std::string corpus(bytes, 'a');
    Random random(0);
    for (char *next = corpus.data(), *end = next + bytes - 8; next <= end; next += 8) {
      const uint64_t letters = (random.Bits() & 0x0F0F0F0F0F0F0F0F) + 0x6161616161616161;
      std::memcpy(next, &letters, sizeof letters);
    }
    Write("text.txt", corpus);
    return corpus;
  }

  static void AwaitCheckpoint() {
    ASSERT_TRUE(Eventually([] { return !FilesIn("runs/suite/checkpoints").empty(); }));
  }

  // The number that follows `label` in the output.
  static double NumberAfter(std::string_view label, const Outcome& outcome) {
    return std::stod(outcome.output.substr(outcome.output.find(label) + label.size()));
  }
};

TEST_F(SurroundingsTest, ALargeCorpusThatChangesInMidRunChangesNoScore) {
  const std::string corpus = WriteLargeCorpus(17'000'000);
  Write("suite.yaml",
        absl::StrCat(kTinySuite,
                     "baseline: {name: slow, model: {feed_forward: {kind: faulty, fault: slow}}}"));
  const std::string flags = "--seeds 1 --set training.steps=200 --checkpoint-seconds 0.02";
  ASSERT_TRUE(Sweep(flags + " --out untouched").Is(0));
  for (const size_t new_size : {corpus.size(), size_t{1000}}) {
    std::filesystem::remove_all("runs");
    const auto sweep = Start("run suite.yaml --no-check " + flags);
    AwaitCheckpoint();
    std::ofstream("text.txt") << std::string(new_size, 'z');  // in place
    EXPECT_TRUE(Finish(*sweep).Is(0));
    std::ofstream("text.txt") << corpus;
    EXPECT_EQ(AllBits(), AllBits("untouched"));
  }
}

TEST_F(SurroundingsTest, AMappedCorpusIsChargedToNoWorker) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizer's own memory exceeds the limit";
  WriteLargeCorpus(120'000'000);
  WriteTinySuite("");
  EXPECT_TRUE(Sweep("--jobs 2 --memory-gb 0.1 --dry-run").Is(0, "with 2 workers"));
  EXPECT_TRUE(Sweep("--jobs 2 --memory-gb 0.1").Is(0));
  const Outcome refused = Sweep("--memory-gb 0.01");
  EXPECT_TRUE(refused.Is(2, "the program and its data"));
  EXPECT_FALSE(absl::StrContains(refused.output, "parameters"));
}

TEST_F(SurroundingsTest, AnUnclosedQuoteIsRefusedAtItsLine) {
  Write("suite.yaml", "tasks: [recall]\nsummary: \"my study\nseeds: 7\n");
  EXPECT_TRUE(Sweep("--dry-run").Is(2, "suite.yaml:2: "));
}

TEST_F(SurroundingsTest, AConfirmationOutlastsOtherCommandsAndSuites) {
  WriteTinySuite("variants: [rope]");
  ASSERT_TRUE(Sweep().Is(0));
  ASSERT_TRUE(Ablate("confirm runs/suite --variants rope --seeds 2").Is(0));
  const std::string confirmed = Cells()["text/rope"].confirmation.at(0).id;
  const auto shows_confirmation = [] {
    return absl::StrContains(ReadFile("runs/suite/scores.csv").value(), "rope,confirm");
  };
  ASSERT_TRUE(shows_confirmation());
  ASSERT_TRUE(Sweep("--variants swiglu").Is(0));
  EXPECT_TRUE(shows_confirmation());

  Write("other.yaml", "seeds: 1\ntraining: {steps: 1}\ntasks: [recall]");
  EXPECT_TRUE(Ablate("run other.yaml --no-check --out runs/suite")
                  .Is(0, "held the report of another suite"));
  EXPECT_TRUE(Sweep().Is(0, " 0 runs to train"));
  EXPECT_EQ(Cells()["text/rope"].confirmation.at(0).id, confirmed);
}

TEST_F(SurroundingsTest, ACappedInstructionSetHasItsOwnRuns) {
  WriteTinySuite("");
  const std::string run = "$ABLATE run suite.yaml --no-check";
  ASSERT_TRUE(Shell("env -u ONEDNN_MAX_CPU_ISA " + run).Is(0));
  EXPECT_NE(Record(Cells()["text/vanilla"].runs[0]).machine.instruction_set, "sse4_2");
  EXPECT_TRUE(Shell("ONEDNN_MAX_CPU_ISA=SSE41 " + run).Is(0, "2 runs to train, 0 stored"));
  EXPECT_EQ(Record(Cells()["text/vanilla"].runs[0]).machine.instruction_set, "sse4_2");
}

TEST_F(SurroundingsTest, AForecastCountsEverySizeAndTheTimingStage) {
  Write("suite.yaml",
        absl::StrCat(kTinySuite, kSlow,
                     "sizes: {short: {training: {steps: 10}}, long: {training: {steps: 10000}}}"));
  const Outcome slow = Sweep("--dry-run --seeds 1 --jobs 1");
  EXPECT_TRUE(slow.Is(0));
  EXPECT_TRUE(absl::StrContains(slow.output, " min.") || NumberAfter("Expected time: ", slow) >= 40)
      << slow.output;  // its sleeps

  // One at a time they train in little memory, but they are timed together.
  WriteTinySuite("variants: [rope, gelu, swiglu, rmsnorm, alibi]");
  const Outcome wide = Sweep("--dry-run --jobs 1 --set model.width=256 --set model.ffn_width=4096");
  EXPECT_GT(NumberAfter("Peak memory: ", wide), 6 * 2 * 256 * 4096 * 16 / 1e6) << wide.output;
}

TEST_F(SurroundingsTest, OpenMpBindingTakesNoCoresFromWorkers) {
  WriteTinySuite(kSlow);
  const std::string workers = absl::StrCat("with ", AvailableResources().cores, " worker");
  for (const char* setting : {"OMP_PROC_BIND=true", "OMP_PLACES=cores", "GOMP_CPU_AFFINITY=0-1"}) {
    EXPECT_TRUE(Shell(absl::StrCat(setting, " $ABLATE run suite.yaml --seeds 500 --dry-run"))
                    .Is(0, workers));
  }
  const auto sweep =
      Subprocess::Start({DataPath("faulty_ablate"), "run", "suite.yaml", "--no-check",
                         "--set=training.steps=9999", "--checkpoint-seconds=0.02"},
                        {{"OMP_PROC_BIND", "true"}})
          .value();
  AwaitCheckpoint();
  const std::string worker =
      ReadFile(absl::StrCat("/proc/", sweep->id(), "/task/", sweep->id(), "/children")).value();
  cpu_set_t cores;
  ASSERT_EQ(sched_getaffinity(std::stoi(worker), sizeof cores, &cores), 0);
  EXPECT_GE(CPU_COUNT(&cores), AvailableResources().cores);
}

TEST_F(SurroundingsTest, AWorkerDoesNotGrowWithEachNewShape) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizer's own memory exceeds the limit";
  std::string lengths;
  for (int length = 16; length < 76; ++length) absl::StrAppend(&lengths, length, ",");
  Write("suite.yaml",
        absl::StrCat("seeds: 1\nmodel: {layers: 1, width: 64, heads: 4}\ntraining: {steps: 2, "
                     "batch: 16, learning_rate: 3e-3}\n",
                     "tasks: [{kind: recall, held_out: 16, pairs: 4, vary: {length: [", lengths,
                     "]}}]"));
  EXPECT_TRUE(Sweep("--jobs 1 --memory-gb 0.09 --time 1h").Is(0, "60 runs to train"));
}

TEST_F(SurroundingsTest, ClosedDescriptorsAndPipesCostNothing) {
  WriteTinySuite("");
  EXPECT_TRUE(
      Shell("timeout 100 $ABLATE run suite.yaml --no-check --out closed <&- >&- 2>&-").Is(0));
  EXPECT_TRUE(Shell("set -o pipefail; $ABLATE run suite.yaml --no-check 2>&1 | head -1").Is(0));
  EXPECT_EQ(AllBits(), AllBits("closed"));
}

TEST_F(SurroundingsTest, AFileSizeLimitIsAnErrorThatLeavesNoDraft) {
  WriteTinySuite("");
  EXPECT_TRUE(Shell("ulimit -f 16; $ABLATE run suite.yaml --no-check --checkpoint-seconds 0")
                  .Is(1, "File too large"));
  EXPECT_TRUE(Shell("find runs -name '*.tmp' | wc -l").Is(0, "0\n"));
  EXPECT_TRUE(Sweep().Is(0, " 0 runs to train"));
}

TEST_F(SurroundingsTest, TimeUnderCtrlZIsNotTrainingTime) {
  constexpr int kStoppedSeconds = 3;
  Write("suite.yaml",
        absl::StrCat(kTinySuite,
                     "baseline: {name: slow, model: {feed_forward: {kind: faulty, fault: slow}}}"));
  const absl::Time start = absl::Now();
  const auto sweep = Start(
      "run suite.yaml --no-check --seeds 1 --set training.steps=200 --checkpoint-seconds 0.02 "
      "--hang-seconds 2.5");
  AwaitCheckpoint();
  for (const int signal : {SIGSTOP, SIGCONT}) {
    sweep->Signal(signal);
    SignalDescendants(sweep->id(), signal);
    if (signal == SIGSTOP) sleep(kStoppedSeconds);
  }
  ASSERT_TRUE(Eventually([] { return !FilesIn("runs/suite/records").empty(); }));
  const double elapsed = absl::ToDoubleSeconds(absl::Now() - start);
  ASSERT_TRUE(Finish(*sweep).Is(0));
  EXPECT_LT(Record(Cells()["text/slow"].runs[0]).training_seconds, elapsed - kStoppedSeconds);
}

}  // namespace
}  // namespace ablate
