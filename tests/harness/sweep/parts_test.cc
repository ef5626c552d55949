// The parts of a sweep that need no model.

#include <sched.h>

#include <filesystem>
#include <set>
#include <vector>

#include "base/amounts.h"
#include "base/files.h"
#include "gtest/gtest.h"
#include "harness/sweep/folder_locks.h"
#include "harness/sweep/pool.h"
#include "harness/sweep/resources.h"
#include "harness/sweep/slurm.h"
#include "harness/sweep/timing_batches.h"
#include "harness/sweep/tuning.h"

namespace ablate {
namespace {

using Texts = std::vector<std::string>;

Resources ResourcesWith(const std::map<std::string, std::string>& files) {
  const std::string root = testing::TempDir() + "/root";
  std::filesystem::remove_all(root);
  for (const auto& [path, text] : files) EXPECT_TRUE(WriteFileAtomically(root + path, text).ok());
  return AvailableResources(root);
}

TEST(Resources, TakesTheTightestLimitOfAnyEnclosingCgroup) {
  const Resources version2 = ResourcesWith({{"/proc/self/cgroup", "0::/jobs/mine\n"},
                                            {"/sys/fs/cgroup/jobs/cpu.max", "150000 100000\n"},
                                            {"/sys/fs/cgroup/jobs/memory.max", "1000000\n"},
                                            {"/sys/fs/cgroup/jobs/mine/cpu.max", "max 100000\n"},
                                            {"/sys/fs/cgroup/jobs/mine/memory.max", "2000000\n"}});
  EXPECT_EQ(version2.cores, 1);
  EXPECT_EQ(version2.memory_bytes, 1000000);

  const Resources version1 =
      ResourcesWith({{"/proc/self/cgroup", "4:memory:/mine\n1:cpu,cpuacct:/docker/unseen\n"},
                     {"/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n"},
                     {"/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"},
                     {"/sys/fs/cgroup/memory/mine/memory.limit_in_bytes", "4096\n"}});
  EXPECT_EQ(version1.cores, 1);
  EXPECT_EQ(version1.memory_bytes, 4096);
}

TEST(Resources, RespectsAffinity) {
  cpu_set_t all;
  ASSERT_EQ(sched_getaffinity(0, sizeof(all), &all), 0);
  EXPECT_EQ(ResourcesWith({}).cores, CPU_COUNT(&all));
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
  EXPECT_EQ(ResourcesWith({}).cores, 1);
  sched_setaffinity(0, sizeof(all), &all);
}

// Its workers are shells that run each request as a command.
class PoolTest : public testing::Test {
 protected:
  static PoolOptions Shells(int workers) {
    return {.command = {"sh", "-c", "while read -r line <&3; do eval \"$line\"; done"},
            .workers = workers,
            .memory_bytes = 1'000'000'000,
            .on_output = [](std::string_view) {}};
  }

  PoolJob Job(std::string command, double priority = 0) {
    return {.request = std::move(command),
            .priority = priority,
            .patience_seconds = 60,
            .on_done = [this](const absl::StatusOr<std::string>& reply) {
              replies_.emplace_back(reply.ok() ? *reply : reply.status().message());
            }};
  }

  Texts replies_;
};

TEST_F(PoolTest, KeepsAWorkerUntilItIsLostAndStartsTheLongestFirst) {
  Pool pool(Shells(1));
  pool.Submit(Job("echo reply fresh$kept >&3", 1));
  pool.Submit(Job("echo last words; kill -SEGV $$", 2));
  pool.Submit(Job("echo reply $kept >&3", 3));
  pool.Submit(Job("kept=state; echo reply first >&3", 4));
  ASSERT_TRUE(pool.Drain().ok());
  EXPECT_EQ(replies_,
            (Texts{"first", "state", "crashed (Segmentation fault): last words", "fresh"}));
}

TEST_F(PoolTest, RunsLargeJobsOneAtATime) {
  for (const int64_t bytes : {400'000'000, 600'000'000}) {
    replies_.clear();
    Pool pool(Shells(2));
    for (int i = 0; i < 2; ++i) {
      PoolJob job = Job("echo reply $$ >&3");
      job.expected_bytes = bytes;
      pool.Submit(job);
    }
    ASSERT_TRUE(pool.Drain().ok());
    EXPECT_EQ(replies_.at(0) == replies_.at(1), bytes == 600'000'000);
  }
}

TEST(FolderLocks, ExcludeOthersUntilTheyEnd) {
  const FolderLocks mine(testing::TempDir());
  {
    const FolderLocks theirs(testing::TempDir());
    ASSERT_TRUE(theirs.Claim("a") && theirs.ShareThisHost());
    EXPECT_FALSE(mine.Claim("a"));
    EXPECT_TRUE(mine.Claim("b"));
    EXPECT_TRUE(mine.ShareThisHost());
    EXPECT_FALSE(mine.ReserveThisHost());
  }
  EXPECT_TRUE(mine.Claim("a") && mine.ReserveThisHost());
}

TEST(Tuning, ExtendsOnlyPastAnEdgeThatIsStrictlyBest) {
  using Trials = std::vector<RateTrial>;
  constexpr RunStatus kOk = RunStatus::kOk;
  constexpr RunStatus kDiverged = RunStatus::kDiverged;
  EXPECT_EQ(NextRate(Trials{{1e-3, kOk, 1}, {3e-3, kOk, 2}, {1e-2, kOk, 3}}), 0.0333);
  EXPECT_EQ(NextRate(Trials{{1e-3, kOk, 3}, {2e-3, kOk, 2}, {1e-2, kOk, 1}}), 5e-4);
  EXPECT_EQ(NextRate(Trials{{1e-3, kOk, 1}, {3e-3, kOk, 2}, {1e-2, kDiverged, 9}}), std::nullopt);
  EXPECT_EQ(NextRate(Trials{{1e-3, kDiverged}, {1e-2, kDiverged}}), 1e-4);
  EXPECT_EQ(NextRate(Trials{{1e-3, RunStatus::kFailed}, {1e-2, RunStatus::kFailed}}), std::nullopt);

  const Trials tied = {{1e-3, kOk, 1, 0.5}, {1e-2, kOk, 1, 0.2}};
  EXPECT_EQ(NextRate(tied), std::nullopt);
  EXPECT_EQ(BestRate(tied), 1e-2);
  EXPECT_EQ(BestRate(Trials{{1e-3, kDiverged}, {1e-2, kDiverged}}), std::nullopt);
}

TEST(TimingBatches, FitTheRoomAndStartWithTheBaselineWherePossible) {
  using Batches = std::vector<std::vector<size_t>>;
  const std::vector<int64_t> bytes = {3, 3, 4, 8, 7, 1};
  EXPECT_EQ(BatchesToTime(bytes, 100), (Batches{{0, 1, 2, 3, 4, 5}}));
  EXPECT_EQ(BatchesToTime(bytes, 10), (Batches{{3}, {0, 1, 2}, {0, 4}, {0, 5}}));
}

TEST(TimingBatches, AMachineThatSlowsBetweenThemChangesNoTime) {
  const auto true_ms = [](size_t index) { return 10.0 + static_cast<double>(index % 7); };
  const auto batches = BatchesToTime(std::vector<int64_t>(60, 1), 1000);
  ASSERT_GT(batches.size(), 2);
  DriftCorrection drift;
  double slowness = 1;
  std::set<size_t> timed;
  for (const std::vector<size_t>& batch : batches) {
    std::vector<std::vector<double>> ms;
    ms.reserve(batch.size());
    for (const size_t index : batch) ms.emplace_back(3, slowness * true_ms(index));
    drift.Apply(batch, ms);
    for (size_t i = 0; i < batch.size(); ++i) EXPECT_NEAR(ms[i][0], true_ms(batch[i]), 1e-9);
    timed.insert(batch.begin(), batch.end());
    slowness *= 1.3;
  }
  EXPECT_EQ(timed.size(), 60);
}

TEST(SplitWords, HonoursQuotes) {
  EXPECT_EQ(SplitWords(" -p cpu  --comment='a \"b\"' \"\"").value(),
            (Texts{"-p", "cpu", "--comment=a \"b\"", ""}));
  EXPECT_FALSE(SplitWords("'open").ok());
}

TEST(Amounts, PickTheirUnits) {
  EXPECT_EQ(FormatSeconds(4.24), "4.2 s");
  EXPECT_EQ(FormatSeconds(12 * 60), "12 min");
  EXPECT_EQ(FormatSeconds(3.5 * 3600), "3.5 h");
  EXPECT_EQ(FormatBytes(640'000'000), "640 MB");
  EXPECT_EQ(FormatBytes(1'500'000'000), "1.5 GB");
}

}  // namespace
}  // namespace ablate
