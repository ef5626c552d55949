#ifndef BASE_PROCESS_FOLDER_LOCKS_H_
#define BASE_PROCESS_FOLDER_LOCKS_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace ablate {

// Keeps sweeps that share a results folder out of each other's way, by locking bytes of one empty
// file in it. The locks end with this object or its process, so none is ever left behind. Where the
// file system has no locks every claim succeeds: work may then be done twice, with the same result.
class FolderLocks {
 public:
  explicit FolderLocks(const std::string& folder);
  FolderLocks(const FolderLocks&) = delete;
  FolderLocks& operator=(const FolderLocks&) = delete;
  ~FolderLocks();

  // Each is false if another holder is in the way.
  bool Claim(std::string_view id) const;
  bool ShareThisHost() const;    // to train, as others may too
  bool ReserveThisHost() const;  // to time steps, while nobody trains

 private:
  bool Lock(std::string_view name, int16_t type) const;

  int descriptor_;
};

}  // namespace ablate

#endif  // BASE_PROCESS_FOLDER_LOCKS_H_
