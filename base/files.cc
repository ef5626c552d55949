#include "base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"

namespace ablate {
namespace {

bool WriteAll(int descriptor, std::string_view content) {
  while (!content.empty()) {
    const ssize_t written = write(descriptor, content.data(), content.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) content.remove_prefix(written);
  }
  return true;
}

// Gives the name of a new file beside `path`.
absl::StatusOr<std::string> WriteDraft(const std::string& path, std::string_view content) {
  const std::string failure = absl::StrCat("cannot write ", path);
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  if (!folder.empty()) std::filesystem::create_directories(folder, error);
  if (error) return absl::ErrnoToStatus(error.value(), failure);

  // A process id alone is not unique on a shared file system.
  std::string draft = absl::StrCat(path, ".", getpid(), "-", std::random_device()(), ".tmp");
  const int descriptor = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) return absl::ErrnoToStatus(errno, failure);
  int cause = WriteAll(descriptor, content) && fsync(descriptor) == 0 ? 0 : errno;
  if (close(descriptor) != 0 && cause == 0) cause = errno;
  if (cause == 0) return draft;
  unlink(draft.c_str());
  const absl::Status status = absl::ErrnoToStatus(cause, failure);
  // `ulimit -f` is a lack of room, like a full disk, and not bad input.
  return cause == EFBIG ? absl::ResourceExhaustedError(status.message()) : status;
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return absl::ErrnoToStatus(errno, path);
  const absl::Cleanup closer = [descriptor] { close(descriptor); };

  std::string content;
  if (struct stat info{}; fstat(descriptor, &info) == 0) content.reserve(info.st_size);
  std::array<char, 1 << 16> block;
  while (const ssize_t count = read(descriptor, block.data(), block.size())) {
    if (count < 0 && errno != EINTR) return absl::ErrnoToStatus(errno, path);
    if (count > 0) content.append(block.data(), count);
  }
  return content;
}

absl::Status WriteFileAtomically(const std::string& path, std::string_view content) {
  return WriteFilesAtomically({{path, content}});
}

absl::Status WriteFilesAtomically(const std::map<std::string, std::string_view>& files) {
  std::map<std::string, std::string> drafts;  // by path
  const absl::Cleanup remover = [&drafts] {
    for (const auto& [path, draft] : drafts) unlink(draft.c_str());
  };
  for (const auto& [path, content] : files) {
    ABSL_ASSIGN_OR_RETURN(std::string draft, WriteDraft(path, content));
    drafts[path] = std::move(draft);
  }
  for (const auto& [path, draft] : drafts) {
    if (std::rename(draft.c_str(), path.c_str()) != 0)
      return absl::ErrnoToStatus(errno, "cannot write " + path);
  }
  return absl::OkStatus();
}

FileLock::FileLock(const std::string& path) {
  struct stat held{}, named{};
  do {  // until the file is not one that the last holder has replaced
    close(descriptor_);
    descriptor_ = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  } while (flock(descriptor_, LOCK_EX) == 0 && fstat(descriptor_, &held) == 0 &&
           (stat(path.c_str(), &named) != 0 || held.st_ino != named.st_ino));
}

FileLock::~FileLock() { close(descriptor_); }

}  // namespace ablate
