// Nothing is lost, repeated or stale.

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "tests/harness/sweep/fixture.h"

namespace ablate {
namespace {

using StoreTest = ProgramTest;

std::string Faulty(std::string_view fault) {
  return absl::StrCat("{name: ", fault, "_one, model: {feed_forward: {kind: faulty, fault: ", fault,
                      "}}}");
}

TEST_F(StoreTest, ScoresDoNotDependOnJobsThreadsOrShards) {
  WriteTinySuite("variants: [rope]");
  ASSERT_TRUE(Sweep("--jobs 1").Is(0, "4 runs to train, 0 stored"));
  EXPECT_GT(Rows()["text/rope"]["step_ms"].number(), 0);
  EXPECT_FALSE(Rows()["text/rope"]["values"] == Rows()["text/vanilla"]["values"]);
  ASSERT_TRUE(Sweep("--out parts --shard 1/2 --jobs 3").Is(0, "2 runs to train"));
  EXPECT_TRUE(Rows("parts")["text/rope"]["status"] == "pending");
  ASSERT_TRUE(Sweep("--out parts --shard 2/2 --threads 2").Is(0, "2 runs to train"));
  EXPECT_EQ(AllBits("parts"), AllBits());
}

TEST_F(StoreTest, TrainsOnlyWhatIsMissingOrChanged) {
  WriteTinySuite("variants: [rope]");
  ASSERT_TRUE(Sweep().Is(0));
  const Outcome again = Sweep();
  EXPECT_TRUE(again.Is(0, "0 runs to train, 4 stored"));
  EXPECT_FALSE(absl::StrContains(again.output, "Timing"));
  EXPECT_TRUE(Sweep("--seeds 3").Is(0, "2 runs to train, 4 stored"));

  const auto forecast = [&](std::string_view flags) {
    return Sweep(absl::StrCat("--dry-run ", flags));
  };
  EXPECT_TRUE(forecast("--variants rope,gelu").Is(0, "2 runs to train, 4 stored"));
  EXPECT_TRUE(forecast("--set training.clip=2").Is(0, "4 runs to train, 0 stored"));
  EXPECT_TRUE(forecast("--set tasks.text.held_out_bytes=300").Is(0, "4 runs to train, 0 stored"));

  // Names and paths decide nothing; the data's content does.
  std::filesystem::rename("text.txt", "moved.txt");
  WriteTinySuite("variants: [{name: renamed, extends: rope}]");
  EXPECT_TRUE(forecast("--set tasks.text.data.path=moved.txt").Is(0, "0 runs to train, 4 stored"));
  Write("text.txt", "A" + ReadFile("moved.txt").value().substr(1));
  EXPECT_TRUE(forecast("").Is(0, "4 runs to train, 0 stored"));
  EXPECT_EQ(FilesIn("runs/suite/records").size(), 6);
}

TEST_F(StoreTest, EditingAComponentRetrainsOnlyItsRuns) {
  WriteTinySuite(absl::StrCat("variants: [", Faulty("none"), "]"));
  ASSERT_TRUE(Sweep().Is(0));
  auto before = Rows();
  EXPECT_TRUE(Finish(*Start("run suite.yaml --no-check", "edited_ablate"))
                  .Is(0, "2 runs to train, 2 stored"));
  EXPECT_TRUE(Rows()["text/vanilla"]["values"] == before["text/vanilla"]["values"]);
  EXPECT_FALSE(Rows()["text/none_one"]["values"] == before["text/none_one"]["values"]);
}

TEST_F(StoreTest, ForceRetrainsAndKeepsTheOldRecords) {
  WriteTinySuite("");
  ASSERT_TRUE(Sweep().Is(0));
  const std::string bits = AllBits();
  EXPECT_TRUE(Sweep("--force").Is(0, "2 runs to train, 0 stored"));
  EXPECT_EQ(FilesIn("runs/suite/replaced").size(), 2);
  EXPECT_EQ(AllBits(), bits);
  EXPECT_TRUE(Sweep().Is(0, "0 runs to train"));

  Write(FilesIn("runs/suite/records").front(), "{\"format\": ");
  const Outcome mended = Sweep();
  EXPECT_TRUE(mended.Is(0, "is damaged"));
  EXPECT_TRUE(mended.Is(0, "1 run to train, 1 stored"));
  EXPECT_EQ(AllBits(), bits);
}

TEST_F(StoreTest, EachFaultCostsOnlyItsOwnRuns) {
  std::string variants;
  for (const char* fault : {"build", "inapplicable", "crash", "nan"})
    absl::StrAppend(&variants, Faulty(fault), ",");
  WriteTinySuite(absl::StrCat("variants: [", variants, "]"));
  EXPECT_TRUE(Sweep("--jobs 1").Is(1, "4 runs failed"));
  auto rows = Rows();
  auto cells = Cells();
  EXPECT_TRUE(rows["text/vanilla"]["status"] == "ok");
  EXPECT_TRUE(rows["text/inapplicable_one"]["status"] == "n/a");
  EXPECT_TRUE(rows["text/build_one"]["status"] == "failed");
  EXPECT_TRUE(absl::StrContains(Record(cells["text/build_one"].runs[0]).message,
                                "the constructor gave up"));
  EXPECT_TRUE(rows["text/crash_one"]["status"] == "failed");
  EXPECT_EQ(Record(cells["text/crash_one"].runs[1]).message,
            "crashed (Aborted): the component gave up");
  EXPECT_TRUE(rows["text/nan_one"]["status"] == "diverged");
  EXPECT_EQ(Record(cells["text/nan_one"].runs[0]).steps, 5);

  // A failure is tried again; a divergence is a result.
  setenv("FAULT_MENDED", "1", 1);
  EXPECT_TRUE(Sweep("--variants crash_one,nan_one").Is(0, "2 runs to train, 4 stored"));
  unsetenv("FAULT_MENDED");
  EXPECT_TRUE(Rows()["text/crash_one"]["status"] == "ok");
}

TEST_F(StoreTest, ChecksEachVariantOnceAndTrainsNoneThatFails) {
  WriteTinySuite(absl::StrCat("variants: [", Faulty("leak"), ",", Faulty("crash"), "]"));
  EXPECT_TRUE(Ablate("run suite.yaml --seeds 1").Is(1, "leak_one on text is invalid: causality"));
  EXPECT_TRUE(Rows()["text/vanilla"]["status"] == "ok");
  EXPECT_TRUE(Rows()["text/leak_one"]["status"] == "invalid");
  EXPECT_TRUE(Rows()["text/crash_one"]["status"] == "failed");
  EXPECT_TRUE(Cells()["text/leak_one"].runs.empty());
  EXPECT_TRUE(Ablate("run suite.yaml --seeds 1 --variants rope").Is(0, "Checking 1 model."));
}

TEST_F(StoreTest, StopsARunThatHangsOrEatsMemory) {
  WriteTinySuite(absl::StrCat("variants: [", Faulty("hang"), ",", Faulty("memory"), "]"));
  EXPECT_TRUE(Sweep("--seeds 1 --variants hang_one --hang-seconds 2")
                  .Is(1, "hang_one on text, seed 1: failed: hung"));
  EXPECT_TRUE(Sweep("--seeds 1 --variants hang_one --set timeout=0.3").Is(1, "passed its timeout"));
  EXPECT_TRUE(
      Sweep("--seeds 1 --variants memory_one --memory-gb 0.5").Is(1, "failed: ran out of memory"));
  EXPECT_TRUE(Rows()["text/vanilla"]["status"] == "ok");
}

TEST_F(StoreTest, RefusesBadInputBeforeWritingAnything) {
  WriteTinySuite(absl::StrCat("variants: [", Faulty("reject"), "]"));
  EXPECT_TRUE(Sweep().Is(2, "its options cannot work (reject_one on text)"));
  EXPECT_TRUE(
      Sweep("--variants rope --set model.width=524288 --set model.heads=64").Is(2, "TB of memory"));
  EXPECT_TRUE(Sweep("--variants ropr").Is(2, "did you mean 'rope'"));
  EXPECT_TRUE(Sweep("--shard 0/2").Is(2, "--shard must be"));
  EXPECT_TRUE(Sweep("--sbatch=--time=1").Is(2, "needs --slurm"));
  EXPECT_TRUE(Sweep("--variants rope --dry-run").Is(0, "Expected time: "));
  EXPECT_TRUE(Sweep("--variants rope --dry-run").Is(0, "note: text: scores are on a fixed"));
  EXPECT_TRUE(Ablate("confirm runs --variants rope").Is(2, "holds no results"));
  EXPECT_FALSE(std::filesystem::exists("runs"));
}

TEST_F(StoreTest, ARecordThatCannotBeWrittenCostsOnlyItsRun) {
  WriteTinySuite("");
  ASSERT_TRUE(Sweep().Is(0));
  const std::string bits = AllBits();
  const std::string path = FilesIn("runs/suite/records").front();
  std::filesystem::remove(path);
  Write(path + "/in_the_way", "");
  const Outcome blocked = Sweep();
  EXPECT_TRUE(blocked.Is(1, "failed: cannot write " + path));
  EXPECT_TRUE(blocked.Is(1, "1 run failed"));
  std::filesystem::remove_all(path);
  EXPECT_TRUE(Sweep().Is(0, "1 run to train, 1 stored"));
  EXPECT_EQ(AllBits(), bits);
}

TEST_F(StoreTest, TwoSweepsShareOneFolderAndTrainNothingTwice) {
  WriteTinySuite(absl::StrCat("variants: [", Faulty("slow"), "]"));
  const auto first = Start("run suite.yaml --no-check --seeds 4 --jobs 1");
  const auto second = Start("run suite.yaml --no-check --seeds 4 --jobs 1");
  EXPECT_TRUE(Finish(*first).Is(0));
  EXPECT_TRUE(Finish(*second).Is(0));
  EXPECT_EQ(FilesIn("runs/suite/records").size(), 8);
  EXPECT_TRUE(FilesIn("runs/suite/replaced").empty());
  EXPECT_TRUE(Rows()["text/slow_one"]["status"] == "ok");
}

TEST_F(StoreTest, CarriesOnAfterEachSignalToTheSameBits) {
  WriteTinySuite(absl::StrCat("variants: [", Faulty("slow"), "]"));
  const std::string flags = "--seeds 1 --set training.steps=120";
  ASSERT_TRUE(Sweep(flags + " --out unbroken").Is(0));
  const std::string checkpoint =
      absl::StrCat("runs/suite/checkpoints/", Cells("unbroken")["text/slow_one"].runs[0].id,
                   "/state.safetensors");
  for (const int signal : {SIGKILL, SIGINT, SIGTERM}) {
    const std::string before = ReadFile(checkpoint).value_or("");
    const auto sweep =
        Start(absl::StrCat("run suite.yaml --no-check --checkpoint-seconds 0.02 ", flags));
    ASSERT_TRUE(Eventually([&] { return ReadFile(checkpoint).value_or(before) != before; }));
    EXPECT_GT(CountNeighbours(), 1);
    sweep->Signal(signal);
    EXPECT_TRUE(signal == SIGKILL ? Finish(*sweep).Is(-1)
                                  : Finish(*sweep).Is(130, "the same command carries on"));
    EXPECT_TRUE(Eventually([] { return CountNeighbours() == 0; }));
  }
  ASSERT_TRUE(Sweep(flags).Is(0));
  EXPECT_EQ(AllBits(), AllBits("unbroken"));
  EXPECT_TRUE(FilesIn("runs/suite/checkpoints").empty());
}

}  // namespace
}  // namespace ablate
