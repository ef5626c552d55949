#include "tasks/data/cache/cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "base/amounts.h"

namespace ablate {
namespace {

namespace fs = std::filesystem;

std::string Variable(const char* name) {
  return std::string(absl::NullSafeStringView(std::getenv(name)));
}

struct StoredEntry {
  std::vector<fs::path> files;
  int64_t bytes = 0;
  absl::Time used = absl::InfinitePast();
};

bool IsKey(const std::string& name) {
  return name.size() == 32 && name.find_first_not_of("0123456789abcdef") == std::string::npos;
}

// Whether it is a file of an entry, or a draft of one that a killed process left.
bool IsOurs(const fs::path& file) {
  fs::path name = file.filename();
  if (name.extension() == ".tmp") name = name.stem().stem();
  const std::string above = file.parent_path().parent_path().filename();
  return IsKey(file.parent_path().filename()) &&
         (IsKey(above) || above == "pinned" || above == "stamps") &&
         (name == "index.json" || name == "checked" ||
          name.string().find_first_not_of("0123456789") == std::string::npos);
}

// By folder. Links are not followed.
std::map<std::string, StoredEntry> ListEntries(const std::string& folder) {
  std::map<std::string, StoredEntry> entries;
  std::error_code error;
  for (fs::recursive_directory_iterator file(folder, fs::directory_options::skip_permission_denied,
                                             error);
       !error && file != end(file); file.increment(error)) {
    struct stat info{};
    if (lstat(file->path().c_str(), &info) != 0 || !S_ISREG(info.st_mode) || !IsOurs(*file))
      continue;
    StoredEntry& entry = entries[file->path().parent_path()];
    entry.files.push_back(*file);
    entry.bytes += std::max<int64_t>(info.st_size, 4096);  // a block, at least
    entry.used = std::max(entry.used, absl::TimeFromTimespec(info.st_mtim));
  }
  return entries;
}

// See SharedText::OfFile.
bool IsMapped(const fs::path& file) {
  const int descriptor = open(file.c_str(), O_RDWR | O_CLOEXEC);
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  return flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

bool Delete(const StoredEntry& entry) {
  if (std::ranges::any_of(entry.files, IsMapped)) return false;
  bool deleted = true;
  for (const fs::path& file : entry.files) deleted &= unlink(file.c_str()) == 0;
  // Only empty folders go, and that of all entries holds the lock.
  for (fs::path folder = entry.files[0].parent_path(); rmdir(folder.c_str()) == 0;) {
    folder = folder.parent_path();
  }
  return deleted;
}

}  // namespace

std::string DataCacheFolder() {
  if (std::string own = Variable("ABLATE_DATA_CACHE"); !own.empty()) return own;
  std::string caches = Variable("XDG_CACHE_HOME");
  if (caches.empty()) caches = Variable("HOME").empty() ? ".cache" : Variable("HOME") + "/.cache";
  return absl::StrCat(caches, "/ablate/data");
}

absl::Status CacheFullError(std::string_view cause) {
  return absl::ResourceExhaustedError(
      absl::StrCat("the data cache ", DataCacheFolder(), " is full: ", cause,
                   "\nFree some disk, or set ABLATE_DATA_CACHE to a folder with more room"));
}

absl::Status CheckCacheLimit(int64_t bytes) {
  const std::string written = Variable("ABLATE_DATA_CACHE_GB");
  double limit = 20;
  if (!written.empty() && !(absl::SimpleAtod(written, &limit) && limit > 0)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "ABLATE_DATA_CACHE_GB must be a number above 0, such as 50, and not '", written, "'"));
  }
  if (static_cast<double>(bytes) <= limit * 1e9) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "the data cache ", DataCacheFolder(), " is full: the data in use needs at least ",
      FormatBytes(bytes), ", and its limit is ", limit, " GB; raise ABLATE_DATA_CACHE_GB"));
}

absl::Status MakeRoom(int64_t bytes, const std::string& folder) {
  ABSL_RETURN_IF_ERROR(CheckCacheLimit(bytes));  // or else the others would go in vain
  std::multimap<absl::Time, StoredEntry> by_use;
  for (const auto& [path, entry] : ListEntries(EntriesFolder())) {
    if (path == folder && Delete(entry)) continue;  // damaged, or half written
    bytes += path == folder ? 0 : entry.bytes;
    by_use.emplace(entry.used, entry);
  }
  for (const auto& [used, entry] : by_use) {
    if (!CheckCacheLimit(bytes).ok() && Delete(entry)) bytes -= entry.bytes;
  }
  return CheckCacheLimit(bytes);
}

void DeleteEntriesIn(const std::string& folder) {
  for (const auto& [path, entry] : ListEntries(folder)) Delete(entry);
}

}  // namespace ablate
