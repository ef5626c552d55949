// Kills a sweep at random moments. ABLATE_TEST_KILLS sets how many.

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "base/process/stopwatch.h"
#include "base/random.h"
#include "tests/harness/sweep/fixture.h"

namespace ablate {
namespace {

class KillTest : public ProgramTest, public testing::WithParamInterface<std::string_view> {};

INSTANTIATE_TEST_SUITE_P(Suites, KillTest, testing::Values(kTransferSuite, kRoundsSuite));

TEST_P(KillTest, ASweepKilledAtRandomEndsWithTheSameBits) {
  int kills = 10;
  if (const char* const text = std::getenv("ABLATE_TEST_KILLS")) {
    ASSERT_TRUE(absl::SimpleAtoi(text, &kills));
  }
  Write("suite.yaml", GetParam());
  const std::string flags = "--jobs 2 --checkpoint-seconds 0.02 --set training.steps=100";
  const Stopwatch stopwatch;
  ASSERT_TRUE(Sweep(flags + " --out unbroken").Is(0));
  const double unbroken_seconds = stopwatch.seconds();
  const auto expect_same = [](const Outcome& ended) {
    ASSERT_TRUE(ended.Is(0));
    EXPECT_EQ(AllBits(), AllBits("unbroken"));
    EXPECT_TRUE(FilesIn("runs/suite/replaced").empty());  // nothing was trained twice
    std::filesystem::remove_all("runs");
  };

  // Whatever the machine's speed, the kills fall in every stage. A sweep that ends starts afresh.
  Random random(7);
  int sweeps = 1;
  int checkpoints_left = 0;
  for (int killed = 0; killed < kills;) {
    const auto sweep = Start("run suite.yaml --no-check " + flags);
    absl::SleepFor(absl::Seconds(random.Uniform() * unbroken_seconds / 4));
    sweep->Signal(SIGKILL);
    if (const Outcome outcome = Finish(*sweep); outcome.status == -1) {
      ++killed;
      checkpoints_left += FilesIn("runs/suite/checkpoints").empty() ? 0 : 1;
    } else {
      expect_same(outcome);
      ASSERT_FALSE(HasFailure());
      ++sweeps;
    }
  }
  expect_same(Sweep(flags));
  EXPECT_GT(checkpoints_left, 0);
  std::cout << kills << " kills in " << sweeps << " sweeps; " << checkpoints_left
            << " left a checkpoint\n";
}

}  // namespace
}  // namespace ablate
