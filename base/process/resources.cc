#include "base/process/resources.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/files.h"

namespace ablate {
namespace {

// Word `index`, if it is a positive number. "max" and -1 mean no limit.
std::optional<int64_t> CountIn(const std::string& text, size_t index) {
  const std::vector<std::string_view> words = absl::StrSplit(text, ' ');
  int64_t count = 0;
  if (index < words.size() && absl::SimpleAtoi(words[index], &count) && count > 0) return count;
  return std::nullopt;
}

std::optional<int64_t> ReadCount(const std::string& path, size_t index = 0) {
  return CountIn(ReadFile(path).value_or(""), index);
}

int CoresInAffinity() {
  std::vector<cpu_set_t> sets(8);  // of 1,024 cores each
  const size_t bytes = sets.size() * sizeof(cpu_set_t);
  return sched_getaffinity(0, bytes, sets.data()) == 0 ? CPU_COUNT_S(bytes, sets.data()) : 1;
}

// The folders of this process's cgroup and its ancestors, for version 2 and for `controller` in
// version 1. In a container only the outermost may exist.
std::vector<std::string> CgroupFolders(const std::string& root, std::string_view controller) {
  std::vector<std::string> folders;
  const std::string table = ReadFile(root + "/proc/self/cgroup").value_or("");
  for (const std::string_view line : absl::StrSplit(table, '\n')) {
    // hierarchy:controllers:path
    const std::vector<std::string_view> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const std::vector<std::string_view> controllers = absl::StrSplit(fields[1], ',');
    if (!fields[1].empty() && !absl::c_linear_search(controllers, controller)) continue;
    folders.push_back(absl::StrCat(root, "/sys/fs/cgroup/", fields[1].empty() ? "." : controller));
    for (const std::string_view part : absl::StrSplit(fields[2], '/', absl::SkipEmpty())) {
      folders.push_back(absl::StrCat(folders.back(), "/", part));
    }
  }
  return folders;
}

int64_t WithinQuota(int64_t cores, std::optional<int64_t> quota, std::optional<int64_t> period) {
  return quota && period ? std::clamp<int64_t>(*quota / *period, 1, cores) : cores;
}

}  // namespace

Resources AvailableResources(const std::string& root) {
  int64_t cores = CoresInAffinity();
  for (const std::string& folder : CgroupFolders(root, "cpu")) {
    cores = WithinQuota(cores, ReadCount(folder + "/cpu.max"), ReadCount(folder + "/cpu.max", 1));
    cores = WithinQuota(cores, ReadCount(folder + "/cpu.cfs_quota_us"),
                        ReadCount(folder + "/cpu.cfs_period_us"));
  }
  int64_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const std::string& folder : CgroupFolders(root, "memory")) {
    for (const char* file : {"/memory.max", "/memory.high", "/memory.limit_in_bytes"}) {
      memory = std::min(memory, ReadCount(folder + file).value_or(memory));
    }
  }
  return {.cores = static_cast<int>(cores), .memory_bytes = memory};
}

int64_t ResidentBytes(pid_t process) {
  const auto pages = ReadCount(absl::StrCat("/proc/", process, "/statm"), 1);
  return pages.value_or(0) * sysconf(_SC_PAGESIZE);
}

int64_t PrivateBytes(pid_t process) {
  const std::string counts = ReadFile(absl::StrCat("/proc/", process, "/statm")).value_or("");
  return (CountIn(counts, 1).value_or(0) - CountIn(counts, 2).value_or(0)) * sysconf(_SC_PAGESIZE);
}

}  // namespace ablate
