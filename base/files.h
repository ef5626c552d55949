#ifndef BASE_FILES_H_
#define BASE_FILES_H_

#include <map>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace ablate {

// Errors name the path and the system's cause.
absl::StatusOr<std::string> ReadFile(const std::string& path);

// Replaces `path` whole or not at all, creating its folders. Safe among processes and hosts.
absl::Status WriteFileAtomically(const std::string& path, std::string_view content);

// The same for several files, by path: none is replaced until all are on the disk.
absl::Status WriteFilesAtomically(const std::map<std::string, std::string_view>& files);

// Makes other holders wait while this one reads `path` and replaces it. Creates it if need be.
class FileLock {
 public:
  explicit FileLock(const std::string& path);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  int descriptor_ = -1;
};

}  // namespace ablate

#endif  // BASE_FILES_H_
