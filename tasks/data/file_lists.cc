#include "tasks/data/file_lists.h"

#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/random.h"
#include "tasks/data/formats/formats.h"

namespace ablate {
namespace {

namespace fs = std::filesystem;
using Files = std::vector<DataFile>;

absl::Status AddFolder(const std::string& folder, Files& files, std::vector<Note>& notes) {
  std::error_code error;
  const std::string own_name = fs::canonical(folder, error).filename();
  fs::recursive_directory_iterator entry(folder, error);
  for (std::string top; !error && entry != end(entry); entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (entry.depth() == 0) top = name;
    if (std::error_code broken_link; name.starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(broken_link)) {
      files.push_back({entry->path(), false, entry.depth() == 0 ? "" : top, own_name});
    } else if (entry->is_symlink(broken_link)) {
      notes.push_back(Note::Inform(
          "skipped_link", absl::StrCat("left out ", name, ", a link to ",
                                       entry->is_directory(broken_link) ? "a folder" : "no file")));
    }
  }
  if (error) return absl::InvalidArgumentError(absl::StrCat(folder, ": ", error.message()));
  if (std::ranges::all_of(files, &std::string::empty, &DataFile::class_name)) {
    for (DataFile& file : files) file.class_name = own_name;
  }
  return absl::OkStatus();
}

// glob(3) has no **, so each depth is a pattern of its own.
std::set<std::string> Matches(const std::string& pattern) {
  constexpr int kMaxDepth = 16;
  std::set<std::string> matches;
  std::string folders;
  for (int depth = 0; depth < (pattern.find("**/") == std::string::npos ? 1 : kMaxDepth); ++depth) {
    glob_t found{};
    const absl::Cleanup freer = [&found] { globfree(&found); };
    glob(absl::StrReplaceAll(pattern, {{"**/", folders}}).c_str(), GLOB_NOSORT, nullptr, &found);
    for (const char* path : std::span(found.gl_pathv, found.gl_pathc)) matches.insert(path);
    folders += "*/";
  }
  return matches;
}

// False, with `files` unchanged, if they are mostly texts.
bool KeepShards(Files& files, std::vector<Note>& notes) {
  std::map<std::string, uintmax_t> bytes = {{"", 0}};  // by extension; texts have none
  for (const DataFile& file : files) {
    std::error_code error;
    const bool is_shard = FormatOfPath(file.path) != DataFormat::kDetect;
    if (is_shard || !IsPaperwork(file)) {
      bytes[is_shard ? Extension(file.path) : ""] += fs::file_size(file.path, error);
    }
  }
  const std::string most =
      std::ranges::max_element(bytes, {}, [](const auto& entry) { return entry.second; })->first;
  if (most.empty()) return false;
  const auto others = std::ranges::stable_partition(
      files, [&](const DataFile& file) { return Extension(file.path) == most; });
  if (!others.empty()) {
    notes.push_back(Note::Inform(
        "skipped_files", absl::StrCat("read the ", most, " files and left out ", others.size(),
                                      " of other kinds, such as ", FileName(others[0].path))));
  }
  files.erase(others.begin(), others.end());
  std::erase_if(files, [](const DataFile& file) {  // as Spark writes for a partition without rows
    std::error_code error;
    return fs::is_empty(file.path, error);
  });
  return true;
}

}  // namespace

bool IsPaperwork(const DataFile& file) {
  const std::string name = absl::AsciiStrToLower(fs::path(file.path).stem().string());
  return name == "readme" || name == "license" || name == "licence";
}

bool IsUnnamedText(const DataFile& file) {
  return !file.named && FormatOfPath(file.path) == DataFormat::kDetect;
}

absl::StatusOr<Files> ListFiles(const std::string& path, bool prefer_shards,
                                std::vector<Note>& notes) {
  std::error_code error;
  const bool exists = fs::exists(path, error);
  if (exists && !fs::is_directory(path, error)) return Files{{path}};
  Files files;
  for (const std::string& match : exists ? std::set{path} : Matches(path)) {
    Files found;
    if (fs::is_directory(match, error)) {
      ABSL_RETURN_IF_ERROR(AddFolder(match, found, notes));
    } else {
      found.push_back({match, false, fs::path(match).parent_path().filename()});
    }
    files.insert(files.end(), found.begin(), found.end());
  }
  if (files.empty()) {
    if (exists) return absl::NotFoundError(absl::StrCat("the folder '", path, "' has no files"));
    const bool is_pattern = path.find_first_of("*?[") != std::string::npos;
    return absl::NotFoundError(
        absl::StrCat(is_pattern ? "no file matches '" : "there is no file or folder '", path, "'"));
  }
  std::ranges::sort(files, {}, &DataFile::path);
  files.erase(std::ranges::unique(files, {}, &DataFile::path).begin(), files.end());
  // Names often sort by topic or date; a fixed shuffle makes the held-out end a fair sample.
  if (!prefer_shards || !KeepShards(files, notes)) Random(0).Fork("files").Shuffle(files);
  return files;
}

void NameClassesAlike(Files& files) {
  const auto is_own_class = [](const DataFile& file) {
    return !file.listed_as.empty() && file.class_name == file.listed_as &&
           fs::path(file.path).parent_path().filename() == file.listed_as;
  };
  const auto own = std::ranges::find_if(files, is_own_class);
  if (own == files.end()) return;
  for (const std::string first = own->listed_as; DataFile& file : files) {
    if (!file.listed_as.empty() && file.listed_as != first) file.class_name = file.listed_as;
  }
}

std::optional<DataPart> PartOfName(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower(name);
  for (std::string_view word : absl::StrSplit(lower, absl::ByAnyChar("-_. =0123456789"))) {
    absl::ConsumeSuffix(&word, "set");
    if (word == "train" || word == "training") return kTrainPart;
    if (word == "test" || word == "testing" || word == "heldout" || word == "holdout")
      return kTestPart;
    if (word == "val" || word == "valid" || word == "validation" || word == "dev" ||
        word == "eval" || word == "evaluation") {
      return kValidationPart;
    }
  }
  return std::nullopt;
}

}  // namespace ablate
