#include "tasks/data/cache/shared_text.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <optional>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "tasks/data/cache/cache.h"

namespace ablate {
namespace {

constexpr size_t kMaxHeldBytes = 4 << 20;
constexpr size_t kBlockBytes = 1 << 20;  // that a Spool writes at a time

std::optional<SharedText> Map(int descriptor, size_t size) {
  void* start = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0);
  if (start == MAP_FAILED) return std::nullopt;
  return SharedText(std::shared_ptr<void>(start, [size](void* mapped) { munmap(mapped, size); }),
                    {static_cast<const char*>(start), size});
}

int OpenNamelessFile() {
  std::error_code error;
  std::filesystem::create_directories(DataCacheFolder(), error);
  std::string path = DataCacheFolder() + "/spool.XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) return memfd_create("spool", MFD_CLOEXEC);
  unlink(path.c_str());
  return descriptor;
}

}  // namespace

SharedText::SharedText(std::string text) {
  auto owner = std::make_shared<const std::string>(std::move(text));
  view_ = *owner;
  owner_ = std::move(owner);
}

absl::StatusOr<SharedText> SharedText::OfFile(const std::string& path, bool lock) {
  if (struct stat info{};
      stat(path.c_str(), &info) == 0 && std::cmp_greater(info.st_size, kMaxHeldBytes)) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    const absl::Cleanup closer = [descriptor] { close(descriptor); };
    if (lock) flock(descriptor, LOCK_SH);
    if (fstat(descriptor, &info) == 0) {
      if (std::optional<SharedText> mapped = Map(descriptor, info.st_size)) return *mapped;
    }
  }
  absl::StatusOr<std::string> bytes = ReadFile(path);
  if (!bytes.ok()) return absl::InvalidArgumentError(bytes.status().message());
  return SharedText(*std::move(bytes));
}

Spool::~Spool() {
  AwaitWrite();
  if (descriptor_ >= 0) close(descriptor_);
}

void Spool::Append(std::string_view bytes) {
  for (size_t at = 0; at < bytes.size(); at += kBlockBytes) {
    held_ += bytes.substr(at, kBlockBytes);
    if (held_.size() >= (spilled_ > 0 ? kBlockBytes : kMaxHeldBytes / 2)) Spill();
  }
}

void Spool::Spill() {
  AwaitWrite();
  if (descriptor_ < 0) descriptor_ = OpenNamelessFile();
  spilled_ += held_.size();
  status_.Update(CheckCacheLimit(static_cast<int64_t>(spilled_)));
  held_.swap(being_written_);
  held_.clear();
  if (!status_.ok()) return;
  write_error_ = std::async(std::launch::async, [this] {
    for (std::string_view rest = being_written_; !rest.empty();) {
      const ssize_t written = write(descriptor_, rest.data(), rest.size());
      if (written < 0 && errno != EINTR) return errno;
      if (written > 0) rest.remove_prefix(written);
    }
    return 0;
  });
}

void Spool::AwaitWrite() {
  if (const int error = write_error_.valid() ? write_error_.get() : 0)
    status_ = CacheFullError(std::strerror(error));
}

absl::StatusOr<SharedText> Spool::Finish() {
  if (spilled_ == 0) return SharedText(std::move(held_));
  Spill();
  AwaitWrite();
  ABSL_RETURN_IF_ERROR(status_);
  if (std::optional<SharedText> mapped = Map(descriptor_, spilled_)) return *mapped;
  return absl::ErrnoToStatus(
      errno, absl::StrCat("cannot map ", spilled_, " bytes in the data cache ", DataCacheFolder()));
}

absl::StatusOr<std::string> Spool::FinishAsFile() {
  Spill();
  AwaitWrite();
  ABSL_RETURN_IF_ERROR(status_);
  std::error_code error;
  return absl::StrCat(std::filesystem::canonical("/proc/self", error).string(), "/fd/",
                      descriptor_);
}

absl::StatusOr<std::shared_ptr<uint64_t[]>> WorkingWords(size_t count) {
  const size_t size = count * sizeof(uint64_t);
  if (size <= kMaxHeldBytes / 2) return std::make_shared<uint64_t[]>(count);
  ABSL_RETURN_IF_ERROR(CheckCacheLimit(static_cast<int64_t>(size)));
  const int descriptor = OpenNamelessFile();
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  if (const int error = posix_fallocate(descriptor, 0, static_cast<off_t>(size)))
    return CacheFullError(std::strerror(error));
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (start == MAP_FAILED) return CacheFullError(std::strerror(errno));
  return std::shared_ptr<uint64_t[]>(static_cast<uint64_t*>(start),
                                     [size](uint64_t* mapped) { munmap(mapped, size); });
}

}  // namespace ablate
