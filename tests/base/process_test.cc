#include <sched.h>

#include <filesystem>
#include <map>
#include <vector>

#include "base/amounts.h"
#include "base/files.h"
#include "base/process/folder_locks.h"
#include "base/process/resources.h"
#include "base/process/worker_pool.h"
#include "gtest/gtest.h"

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

  PoolJob Job(std::string command) {
    return {.request = std::move(command),
            .limits = {.silent_seconds = 60},
            .on_done = [this](const absl::StatusOr<std::string>& reply) {
              replies_.emplace_back(reply.ok() ? *reply : reply.status().message());
            }};
  }

  Texts replies_;
};

TEST_F(PoolTest, KeepsAWorkerUntilItIsLost) {
  WorkerPool pool(Shells(1));
  pool.Submit(Job("kept=state; echo reply first >&3"));
  pool.Submit(Job("echo reply $kept >&3"));
  pool.Submit(Job("echo last words; kill -SEGV $$"));
  pool.Submit(Job("echo reply fresh$kept >&3"));
  ASSERT_TRUE(pool.Run().ok());
  EXPECT_EQ(replies_,
            (Texts{"first", "state", "crashed (Segmentation fault): last words", "fresh"}));
}

TEST_F(PoolTest, RunsLargeJobsOneAtATime) {
  for (const int64_t bytes : {400'000'000, 600'000'000}) {
    replies_.clear();
    WorkerPool pool(Shells(2));
    for (int i = 0; i < 2; ++i) {
      PoolJob job = Job("echo reply $$ >&3");
      job.limits.expected_bytes = bytes;
      pool.Submit(job);
    }
    ASSERT_TRUE(pool.Run().ok());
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

TEST(Subprocess, KeepsEveryArgumentAsItIs) {
  EXPECT_EQ(OutputOf({"printf", "<%s>\\n", "a b", "", "$HOME", "\"q\"", "*"}).value(),
            (Texts{"<a b>", "<>", "<$HOME>", "<\"q\">", "<*>"}));
  EXPECT_TRUE(absl::IsNotFound(Subprocess::Start({"no-such-program"}).status()));
}

}  // namespace
}  // namespace ablate
