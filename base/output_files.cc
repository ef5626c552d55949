#include "base/output_files.h"

#include <algorithm>
#include <filesystem>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/sha256.h"

namespace ablate {
namespace {

using Manifest = std::multimap<std::string, std::string>;  // hashes, by name

// Its lines are "HASH NAME".
Manifest ReadManifest(const std::string& folder) {
  Manifest manifest;
  const std::string text = ReadFile(absl::StrCat(folder, "/", kManifestName)).value_or("");
  for (const std::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> words = absl::StrSplit(line, absl::MaxSplits(' ', 1));
    manifest.emplace(words.second, words.first);
  }
  return manifest;
}

// Gives the hash of the file that is there, or nothing if there is none.
absl::StatusOr<std::string> CheckOutput(const std::string& folder, const std::string& name,
                                        const Manifest& manifest, Recogniser is_ours) {
  const std::string path = absl::StrCat(folder, "/", name);
  const absl::StatusOr<std::string> content = ReadFile(path);
  if (absl::IsNotFound(content.status()) || (content.ok() && content->empty())) return "";
  ABSL_RETURN_IF_ERROR(content.status());
  std::string hash = Sha256(*content);
  const auto [first, last] = manifest.equal_range(name);
  if (first == last ? is_ours(*content) : std::any_of(first, last, [&](const auto& entry) {
        return entry.second == hash;
      }))
    return hash;
  return absl::AlreadyExistsError(absl::StrCat(
      path, first == last ? " was not written by ablate" : " has been edited since ablate wrote it",
      ", so it is left as it is; move it, or give --out another folder"));
}

}  // namespace

absl::Status CheckOutputs(const std::string& folder, std::span<const std::string> names,
                          Recogniser is_ours) {
  if (std::error_code error;
      std::filesystem::exists(folder, error) && !std::filesystem::is_directory(folder, error)) {
    return absl::AlreadyExistsError(absl::StrCat(folder, " is a file; --out takes a folder"));
  }
  const Manifest manifest = ReadManifest(folder);
  for (const std::string& name : names)
    ABSL_RETURN_IF_ERROR(CheckOutput(folder, name, manifest, is_ours).status());
  return absl::OkStatus();
}

absl::Status WriteOutputs(const std::string& folder,
                          const std::map<std::string, std::string>& files, Recogniser is_ours,
                          std::span<const std::string> obsolete) {
  std::vector<std::string> names;
  std::map<std::string, std::string_view> paths;
  for (const auto& [name, content] : files)
    paths[absl::StrCat(folder, "/", names.emplace_back(name))] = content;
  ABSL_RETURN_IF_ERROR(
      CheckOutputs(folder, names, is_ours));  // before the lock leaves a file there

  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  const std::string manifest_path = absl::StrCat(folder, "/", kManifestName);
  const FileLock lock(manifest_path);
  const Manifest manifest = ReadManifest(folder);
  std::string text;
  for (const auto& [name, hash] : manifest) {
    if (!files.contains(name)) absl::StrAppend(&text, hash, " ", name, "\n");
  }
  for (const auto& [name, content] : files) {
    // The old hash stays, since a kill may come between the renamings.
    ABSL_ASSIGN_OR_RETURN(const std::string old, CheckOutput(folder, name, manifest, is_ours));
    if (!old.empty()) absl::StrAppend(&text, old, " ", name, "\n");
    absl::StrAppend(&text, Sha256(content), " ", name, "\n");
  }
  paths[manifest_path] = text;
  ABSL_RETURN_IF_ERROR(WriteFilesAtomically(paths));
  for (const std::string& name : obsolete) {
    if (!files.contains(name) && CheckOutput(folder, name, manifest, is_ours).ok())
      std::filesystem::remove(absl::StrCat(folder, "/", name), ignored);
  }
  return absl::OkStatus();
}

}  // namespace ablate
