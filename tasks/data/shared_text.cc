#include "tasks/data/shared_text.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <optional>

#include "absl/cleanup/cleanup.h"
#include "absl/log/check.h"
#include "base/files.h"
#include "tasks/data/cache.h"

namespace ablate {
namespace {

constexpr size_t kMaxHeldBytes = 4 << 20;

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
  if (descriptor >= 0) unlink(path.c_str());
  return descriptor;
}

}  // namespace

SharedText::SharedText(std::string text) {
  auto owner = std::make_shared<const std::string>(std::move(text));
  view_ = *owner;
  owner_ = std::move(owner);
}

absl::StatusOr<SharedText> SharedText::OfFile(const std::string& path) {
  if (struct stat info{};
      stat(path.c_str(), &info) == 0 && std::cmp_greater(info.st_size, kMaxHeldBytes)) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    const absl::Cleanup closer = [descriptor] { close(descriptor); };
    if (fstat(descriptor, &info) == 0) {
      if (std::optional<SharedText> mapped = Map(descriptor, info.st_size)) return *mapped;
    }
  }
  absl::StatusOr<std::string> bytes = ReadFile(path);
  if (!bytes.ok()) return absl::InvalidArgumentError(bytes.status().message());
  return SharedText(*std::move(bytes));
}

Spool::~Spool() {
  if (descriptor_ >= 0) close(descriptor_);
}

void Spool::Append(std::string_view bytes) {
  for (size_t at = 0; at < bytes.size(); at += kMaxHeldBytes) {
    held_ += bytes.substr(at, kMaxHeldBytes);
    if (can_spill_ && held_.size() >= kMaxHeldBytes) Spill();
  }
}

void Spool::Spill() {
  if (descriptor_ < 0) descriptor_ = OpenNamelessFile();
  can_spill_ = write(descriptor_, held_.data(), held_.size()) == std::ssize(held_);
  if (!can_spill_) return;
  spilled_ += held_.size();
  held_.clear();
}

SharedText Spool::Finish() {
  if (spilled_ > 0 && can_spill_) Spill();
  if (spilled_ == 0) return SharedText(std::move(held_));
  const std::optional<SharedText> mapped = Map(descriptor_, spilled_);
  CHECK(mapped) << "cannot map " << spilled_ << " bytes in " << DataCacheFolder();
  return held_.empty() ? *mapped : SharedText(std::string(mapped->view()) + held_);
}

}  // namespace ablate
