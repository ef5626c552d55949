#include "harness/execute/run_cache.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <tuple>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "harness/plan/ids.h"
#include "harness/provenance/this_machine.h"

namespace ablate {
namespace {

std::string VariableOr(const char* name, const std::string& fallback) {
  const char* const value = std::getenv(name);
  return value == nullptr || *value == '\0' ? fallback : value;
}

}  // namespace

absl::StatusOr<double> RunCache::Limit() {
  const std::string written = VariableOr("ABLATE_RUN_CACHE_GB", "0.5");
  if (double gigabytes = 0; absl::SimpleAtod(written, &gigabytes) && gigabytes >= 0)
    return 1e9 * gigabytes;
  return absl::InvalidArgumentError(
      absl::StrCat("ABLATE_RUN_CACHE_GB must be a number, such as 2, or 0 for no cache, and not '",
                   written, "'"));
}

RunCache::RunCache()
    : folder_(VariableOr(
          "ABLATE_RUN_CACHE",
          VariableOr("XDG_CACHE_HOME", VariableOr("HOME", ".") + "/.cache") + "/ablate/runs")),
      max_bytes_(Limit().value_or(0)) {}

std::string RunCache::PathOf(const std::string& id, const Machine& machine) const {
  return absl::StrCat(folder_, "/", id, "-", HashId(machine.Type()).substr(0, 12), ".run");
}

std::optional<RunRecord> RunCache::Find(const std::string& id) const {
  if (max_bytes_ <= 0) return std::nullopt;
  static const Machine kMachine = ThisMachine();
  const std::string path = PathOf(id, kMachine);
  // The first line is the hash of the rest.
  const std::string text = ReadFile(path).value_or("");
  const size_t end = text.find('\n');
  if (end == std::string::npos || text.substr(0, end) != HashId(text.substr(end + 1)))
    return std::nullopt;
  absl::StatusOr<RunRecord> record = ParseRecord(text.substr(end + 1));
  if (!record.ok() || record->id != id) return std::nullopt;
  std::error_code ignored;
  std::filesystem::last_write_time(path, std::filesystem::file_time_type::clock::now(), ignored);
  return *std::move(record);
}

void RunCache::Add(const RunRecord& record) const {
  if (max_bytes_ <= 0 || (record.status != RunStatus::kOk && record.status != RunStatus::kDiverged))
    return;
  const std::string text = SerializeRecord(record);
  WriteFileAtomically(PathOf(record.id, record.machine), absl::StrCat(HashId(text), "\n", text))
      .IgnoreError();
}

void RunCache::Trim() const {
  namespace fs = std::filesystem;
  std::vector<std::tuple<fs::file_time_type, uintmax_t, fs::path>> files;
  std::error_code error;
  for (fs::directory_iterator file(folder_, error), end; max_bytes_ > 0 && !error && file != end;
       file.increment(error)) {
    std::error_code gone;
    if (file->path().extension() != ".run") continue;
    files.emplace_back(file->last_write_time(gone), file->file_size(gone), file->path());
    if (gone) files.pop_back();
  }
  std::ranges::sort(files, std::greater());
  double bytes = 0;
  for (const auto& [time, size, path] : files) {
    bytes += static_cast<double>(size);
    if (bytes > max_bytes_) fs::remove(path, error);
  }
}

}  // namespace ablate
