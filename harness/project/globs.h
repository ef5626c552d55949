#ifndef HARNESS_PROJECT_GLOBS_H_
#define HARNESS_PROJECT_GLOBS_H_

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace ablate {

// The files that `glob` names from `folder`. It is a file, a folder or a pattern, where ** stands
// for any folders. Hidden files, __pycache__ and results folders are left out of folders and
// patterns. NotFound if it names nothing.
absl::StatusOr<std::set<std::filesystem::path>> ExpandGlob(
    const std::string& glob, const std::filesystem::path& folder,
    const std::filesystem::path& results_folder);

// The hash of each file, by its path from `folder`.
using FileHashes = std::map<std::string, std::string>;
absl::StatusOr<FileHashes> HashFiles(const std::set<std::filesystem::path>& files,
                                     const std::filesystem::path& folder);

}  // namespace ablate

#endif  // HARNESS_PROJECT_GLOBS_H_
