#ifndef HARNESS_PROJECT_GIT_H_
#define HARNESS_PROJECT_GIT_H_

#include <filesystem>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/process/subprocess.h"

namespace ablate {

// A git repository, by way of the `git` program. Nothing here changes a user's index, branches or
// working tree.
class Repository {
 public:
  using Path = std::filesystem::path;

  // The one whose working tree holds `folder`. Absent also if git is not installed.
  static std::optional<Repository> Holding(const Path& folder);
  // One of our own at `store`, made if need be, for copies of the files under `root`.
  static absl::StatusOr<Repository> Private(const Path& store, const Path& root);

  const Path& root() const { return root_; }

  absl::StatusOr<std::string> CommitOf(const std::string& ref) const;
  std::string SubjectOf(const std::string& commit) const;
  // Whether the tracked files are as committed, and each of `sources` is tracked or ignored.
  bool IsClean(const std::set<Path>& sources = {}) const;
  std::set<Path> TrackedFiles() const;  // absolute

  // A file of a commit or a tree.
  struct Entry {
    Path path;  // from the root
    std::string object;
    bool is_submodule = false;
  };
  absl::StatusOr<std::vector<Entry>> List(const std::string& tree) const;
  // Writes the files of `tree`, with those of its submodules, into a new folder.
  absl::Status Extract(const std::string& tree, const Path& folder) const;

  // These are for a private one. Store gives the tree of `files`, as they are now.
  absl::StatusOr<std::string> Store(const std::set<Path>& files) const;
  absl::Status Tag(const std::string& name, const std::string& tree) const;
  absl::Status WriteDiff(const std::string& from, const std::string& to, const Path& file) const;

 private:
  Repository(Path root, EnvironmentChanges environment);
  absl::StatusOr<std::string> Git(std::vector<std::string> words, const Path& index = {}) const;

  Path root_;
  EnvironmentChanges environment_;
};

}  // namespace ablate

#endif  // HARNESS_PROJECT_GIT_H_
