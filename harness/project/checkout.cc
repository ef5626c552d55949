#include "harness/project/checkout.h"

#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "harness/project/file_kinds.h"
#include "harness/project/project.h"

namespace ablate {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxMirrored = 300;  // files and folders under one that is not tracked
constexpr size_t kMaxNeighbours = 1000;

std::vector<fs::path> Children(const fs::path& folder, size_t limit = SIZE_MAX) {
  std::vector<fs::path> children;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end;
       !error && entry != end && children.size() < limit; entry.increment(error))
    children.push_back(entry->path());
  return children;
}

bool IsLarge(const fs::path& folder) {
  size_t count = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (++count > kMaxMirrored) return true;
  }
  return false;
}

// Adds what the working tree has and the version lacks. Folders are made anew and small files are
// copied, so that what a run writes stays out of the working tree.
class Mirror {
 public:
  Mirror(const Checkout::Source& source, fs::path results)
      : results_(std::move(results)), has_all_code_(source.has_all_code) {
    if (const auto users = Repository::Holding(source.repository.root()))
      tracked_ = users->TrackedFiles();
  }

  void Add(const fs::path& from, const fs::path& to) {
    for (const fs::path& child : Children(from)) {
      const fs::path name = child.filename();
      std::error_code error;
      if (name == ".git" || name == "__pycache__" || child == results_ || HoldsResults(child))
        continue;
      fs::is_directory(fs::symlink_status(child, error)) ? AddFolder(child, to / name)
                                                         : AddFile(child, to / name);
    }
  }

  std::error_code failure;

 private:
  void AddFolder(const fs::path& from, const fs::path& to) {
    std::error_code error;
    const fs::file_status present = fs::symlink_status(to, error);
    if (fs::exists(present) && !fs::is_directory(present)) return;
    const auto tracked = tracked_.lower_bound(from);
    const bool is_shared = fs::exists(present) ||
                           (tracked != tracked_.end() && IsWithin(*tracked, from)) ||
                           IsWithin(results_, from);
    if (!is_shared && (IsEnvironment(from) || IsLarge(from))) {
      fs::create_directory_symlink(from, to, error);
    } else {
      fs::create_directory(to, error);
      Add(from, to);
      if (is_shared && !fs::exists(present) && fs::is_empty(to, error)) fs::remove(to, error);
    }
    if (error) failure = error;
  }

  void AddFile(const fs::path& from, const fs::path& to) {
    std::error_code error;
    if (fs::exists(fs::symlink_status(to, error))) return;
    const bool is_small =
        fs::is_regular_file(from, error) && fs::file_size(from, error) <= kMaxCopiedBytes;
    if (has_all_code_ ? is_small && (tracked_.contains(from) ||
                                     KindOfName(from.filename()) == FileKind::kCode)
                      : tracked_.contains(from))
      return;
    if (is_small && fs::copy_file(from, to, error)) {
      fs::last_write_time(to, fs::last_write_time(from, error),
                          error);  // so that `make` builds anew
    } else {
      fs::create_symlink(from, to, error);
    }
    if (error) failure = error;
  }

  fs::path results_;
  bool has_all_code_;
  std::set<fs::path> tracked_;
};

}  // namespace

Checkout::Checkout(Path folder, Path original)
    : folder_(std::move(folder)),
      original_(std::move(original)),
      root_(folder_ / original_.filename()) {}

Checkout::~Checkout() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

absl::StatusOr<std::unique_ptr<Checkout>> Checkout::Make(const Source& source, const Path& folder,
                                                         const Path& results) {
  std::error_code error;
  fs::remove_all(folder, error);  // what a kill left
  const Path& original = source.repository.root();
  auto checkout = std::make_unique<Checkout>(folder, original);
  ABSL_RETURN_IF_ERROR(source.repository.Extract(source.tree, checkout->root_));
  Mirror mirror(source, results);
  mirror.Add(original, checkout->root_);
  if (mirror.failure)
    return absl::ErrnoToStatus(mirror.failure.value(),
                               absl::StrCat("cannot copy the project to ", folder.string()));
  for (const Path& neighbour : Children(original.parent_path(), kMaxNeighbours)) {  // for ../data
    if (neighbour != original) fs::create_symlink(neighbour, folder / neighbour.filename(), error);
  }
  return checkout;
}

fs::path Checkout::PlaceOf(const Path& path) const {
  if (path == original_) return root_;
  return IsWithin(path, original_) ? root_ / path.lexically_relative(original_) : path;
}

}  // namespace ablate
