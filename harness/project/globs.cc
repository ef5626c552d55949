#include "harness/project/globs.h"

#include <fnmatch.h>

#include <filesystem>
#include <set>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/sha256.h"
#include "harness/project/file_kinds.h"

namespace ablate {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxFiles = 100'000;

class Walk {
 public:
  explicit Walk(fs::path results) : results_(std::move(results)) {}

  // Adds the files that `at` followed by the rest of a glob names.
  void Add(const fs::path& at, fs::path::iterator part, const fs::path::iterator& end) {
    std::error_code error;
    if (files.size() > kMaxFiles) return;
    if (part == end || part->empty()) {
      if (fs::is_regular_file(at, error)) files.insert(at.lexically_normal());
      if (!folders_.insert(fs::weakly_canonical(at, error)).second) return;  // a link may lead back
      for (const fs::path& child : Children(at)) Add(child, end, end);
    } else if (fs::exists(at / *part, error)) {
      Add(at / *part, std::next(part), end);
    } else {
      const bool any_folders = *part == "**";
      if (any_folders) Add(at, std::next(part), end);
      for (const fs::path& child : Children(at)) {
        if (any_folders && !fs::is_symlink(child, error) && fs::is_directory(child, error))
          Add(child, part, end);
        if (!any_folders && fnmatch(part->c_str(), child.filename().c_str(), 0) == 0)
          Add(child, std::next(part), end);
      }
    }
  }

  std::set<fs::path> files;

 private:
  std::set<fs::path> Children(const fs::path& folder) const {
    std::set<fs::path> children;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), last; !error && entry != last;
         entry.increment(error)) {
      const fs::path& child = entry->path();
      std::error_code ignored;
      const bool holds_results = fs::equivalent(child, results_, ignored) || HoldsResults(child);
      if (!child.filename().string().starts_with('.') && child.filename() != "__pycache__" &&
          !holds_results)
        children.insert(child);
    }
    return children;
  }

  fs::path results_;
  std::set<fs::path> folders_;
};

}  // namespace

absl::StatusOr<std::set<fs::path>> ExpandGlob(const std::string& glob, const fs::path& folder,
                                              const fs::path& results_folder) {
  const fs::path parts = glob;
  Walk walk(results_folder);
  walk.Add(folder, parts.begin(), parts.end());
  if (walk.files.empty())
    return absl::NotFoundError(absl::StrCat("'", glob, "' names no file in ", folder.string()));
  if (walk.files.size() > kMaxFiles)
    return absl::InvalidArgumentError(
        absl::StrCat("'", glob, "' names over ", kMaxFiles, " files"));
  return std::move(walk.files);
}

absl::StatusOr<FileHashes> HashFiles(const std::set<fs::path>& files, const fs::path& folder) {
  FileHashes hashes;
  for (const fs::path& file : files) {
    ABSL_ASSIGN_OR_RETURN(hashes[file.lexically_proximate(folder)], Sha256OfFile(file));
  }
  return hashes;
}

}  // namespace ablate
