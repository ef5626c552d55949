#include "base/process/folder_locks.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>

#include "absl/strings/str_cat.h"
#include "base/random.h"

namespace ablate {
namespace {

std::string ThisHost() {
  utsname names{};
  uname(&names);
  return absl::StrCat("host ", names.nodename);
}

}  // namespace

FolderLocks::FolderLocks(const std::string& folder)
    : descriptor_(open((folder + "/.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {}

FolderLocks::~FolderLocks() { close(descriptor_); }

bool FolderLocks::Claim(std::string_view id) const { return Lock(id, F_WRLCK); }

bool FolderLocks::ShareThisHost() const { return Lock(ThisHost(), F_RDLCK); }

bool FolderLocks::ReserveThisHost() const { return Lock(ThisHost(), F_WRLCK); }

bool FolderLocks::Lock(std::string_view name, int16_t type) const {
  // Old NFS servers take 31-bit offsets. Names that collide only wait for each other.
  const int64_t offset = Random(0).Fork(name).Below((int64_t{1} << 31) - 1);
  struct flock byte = {.l_type = type, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
  return fcntl(descriptor_, F_OFD_SETLK, &byte) == 0 || (errno != EAGAIN && errno != EACCES);
}

}  // namespace ablate
