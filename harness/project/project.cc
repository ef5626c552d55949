#include "harness/project/project.h"

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/process/subprocess.h"
#include "base/regex/regex.h"
#include "harness/project/file_kinds.h"

namespace ablate {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxEntries = 20'000;  // a folder with more holds data
constexpr size_t kMaxFolders = 5'000;

bool IsFolder(const fs::path& path) {
  std::error_code error;
  return fs::is_directory(path, error);
}

bool IsFile(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

fs::path Normal(const fs::path& path) {
  const fs::path normal = path.lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

}  // namespace

fs::path RealPath(const fs::path& path) {
  std::error_code error;
  return Normal(fs::weakly_canonical(fs::absolute(path, error), error));
}

bool IsWithin(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

// Every name that has been mentioned is looked for in every folder that has come into view.
class Project::Search {
 public:
  explicit Search(Project& project) : project_(project) {}

  std::set<Path> From(std::span<const std::string> words, const std::set<Path>& listed) && {
    const Path& home = project_.home_;
    for (const Path& folder :
         {home, project_.root_, project_.root_ / "src", home / "src", home / "lib"})
      View(folder);
    const char* const python_path = std::getenv("PYTHONPATH");
    for (const std::string_view folder :
         absl::StrSplit(python_path != nullptr ? python_path : "", ':', absl::SkipEmpty())) {
      if (!IsInstalled(home / folder)) View(Normal(home / folder));
    }
    for (size_t i = 0; i < words.size(); ++i) TakeWord(i > 0 ? words[i - 1] : "", words[i]);
    for (const Path& file : listed) {
      if (KindOfFile(file) == FileKind::kCode || KindOfFile(file) == FileKind::kConfiguration)
        Add(file);
    }
    for (; !unread_.empty(); unread_.pop_front())
      Take(project_.Read(unread_.front()), unread_.front().parent_path());
    return std::move(files_);
  }

 private:
  void TakeWord(const std::string& before, const std::string& word) {
    static const Regex kReadsNextWord(
        R"((^|/)((ba|da|z)?sh|python[\d.]*|perl|ruby|node|julia|Rscript)$|^-.*(?i:conf|cfg|param))");
    static const Regex kWrites(
        R"(^[^=]*(?i:(^|[-_.])(o|out|output|save|log|dump)([-_]?(file|path|dir|to))?)(=|$))");
    if ((before.starts_with('-') && !absl::StrContains(before, '=') && kWrites.IsIn(before)) ||
        kWrites.IsIn(word))
      return;
    const size_t equals = word.find('=');
    const Path named = Normal(project_.home_ / word.substr(equals + 1));
    if (kReadsNextWord.IsIn(equals == std::string::npos ? before : word.substr(0, equals)) &&
        IsFile(named) && !IsInstalled(named))
      Add(named);
    Mentions mentions = MentionsOfWord(word);
    if (mentions.names.contains("make"))
      mentions.names.insert({"Makefile", "makefile", "GNUmakefile"});
    if (word == "uv" || word == "poetry") mentions.names.insert({"pyproject.toml", word + ".lock"});
    Take(mentions, project_.home_);
    // An installed command may be a script that imports the project.
    const std::string program = before.empty() ? FindProgram(word).value_or("") : "";
    if (!program.empty() && IsInstalled(program)) {
      for (const std::string& module : project_.Read(program).modules)
        Look(module, &Listing::by_module, modules_);
    }
  }

  bool IsInstalled(const Path& path) const {
    static const Regex kSystem(R"(^/(usr|s?bin|lib\w*|etc|dev|proc|sys|nix)(/|$))");
    if (!IsWithin(path, project_.root_) && kSystem.IsIn(path.string())) return true;
    for (Path above = path; above.has_relative_path() && above != project_.root_;
         above = above.parent_path()) {
      if (IsEnvironment(above) || HoldsResults(above) || project_.ignored_.contains(above))
        return true;
    }
    return false;
  }

  void Take(const Mentions& mentions, const Path& folder) {
    if (absl::StrContains(mentions.code, "sys.path") && folder == project_.root_)
      View(folder.parent_path());
    for (const std::string& path : mentions.paths) {
      for (const Path& named : {Normal(folder / path), Normal(project_.home_ / path)}) {
        if (IsFile(named) && !IsInstalled(named) &&
            (KindOfFile(named) == FileKind::kCode || !HoldsNoCode(named.parent_path()) ||
             named.parent_path() == project_.home_))
          Consider(named, false);
        if (IsFolder(named) && !IsInstalled(named) &&
            (IsWithin(named, project_.root_) || absl::StrContains(mentions.code, "sys.path") ||
             absl::StrContains(mentions.code, "PYTHONPATH")))
          Consider(named, false);
      }
    }
    for (const std::string& name : mentions.names) Look(name, &Listing::by_name, names_);
    for (const std::string& module : mentions.modules) Look(module, &Listing::by_module, modules_);
    if (mentions.imports_anything && !std::exchange(has_all_code_, true)) {
      for (const Path& file : project_.AllCode()) {
        if (file.extension() == ".py") Add(file);
      }
    }
  }

  void Look(const std::string& name, std::multimap<std::string, Path> Listing::* index,
            std::set<std::string>& seen) {
    if (!seen.insert(name).second) return;
    std::vector<Path> found;
    for (auto [entry, end] = (in_view_.*index).equal_range(name); entry != end; ++entry)
      found.push_back(entry->second);
    for (const Path& path : found) Consider(path, index == &Listing::by_module);
  }

  void View(const Path& folder) {
    if (folders_.size() >= kMaxFolders || !IsFolder(folder) || !folders_.insert(folder).second)
      return;
    const Listing& listing = project_.List(folder);
    in_view_.by_name.insert(listing.by_name.begin(), listing.by_name.end());
    in_view_.by_module.insert(listing.by_module.begin(), listing.by_module.end());
    for (const auto& [name, path] : listing.by_name) {
      if (names_.contains(name)) Consider(path, false);
    }
    for (const auto& [name, path] : listing.by_module) {
      if (modules_.contains(name)) Consider(path, true);
    }
  }

  void Consider(const Path& path, bool as_module) {
    static const Regex kOfConfigurations("(?i)^(conf|cfg)");
    if (!IsFolder(path)) {
      const FileKind kind = KindOfFile(path);
      if (kind == FileKind::kCode || kind == FileKind::kConfiguration ||
          (kind == FileKind::kOther && project_.tracked_.contains(path)))
        Add(path);
      return;
    }
    // A link may lead back to where it stands.
    if (HoldsNoCode(path) || IsWithin(RealPath(path.parent_path()), RealPath(path))) return;
    View(path);
    for (const char* name : {"__init__.py", "__main__.py", "mod.rs", "index.js"}) {
      if (as_module && IsFile(path / name)) Add(path / name);
    }
    // Hydra composes a folder's files by rules of its own.
    if (!kOfConfigurations.IsIn(path.filename().string()) || !modules_.contains("hydra")) return;
    for (const Path& file : project_.FilesUnder(path)) {
      if (KindOfFile(file) == FileKind::kConfiguration) Add(file);
    }
  }

  void Add(const Path& file) {
    if (project_.ignored_.contains(file) || !IsFile(file) || !files_.insert(file).second) return;
    if (KindOfFile(file) != FileKind::kOther || !file.has_extension()) unread_.push_back(file);
    if (KindOfFile(file) != FileKind::kCode) return;
    View(file.parent_path());
    for (Path above = file.parent_path();
         above != project_.root_ && IsWithin(above, project_.root_); above = above.parent_path())
      View(above);
  }

  Project& project_;
  std::set<Path> files_;
  std::deque<Path> unread_;
  std::set<Path> folders_;
  Listing in_view_;
  std::set<std::string> names_;
  std::set<std::string> modules_;
  bool has_all_code_ = false;
};

Project::Project(Path root, Path home, std::set<Path> tracked, std::set<Path> ignored)
    : root_(std::move(root)),
      home_(std::move(home)),
      tracked_(std::move(tracked)),
      ignored_(std::move(ignored)) {}

std::set<fs::path> Project::Reach(std::span<const std::string> words,
                                  const std::set<Path>& listed) {
  return Search(*this).From(words, listed);
}

const Mentions& Project::Read(const Path& file) {
  if (!mentions_.contains(file)) mentions_[file] = MentionsOf(file);
  return mentions_[file];
}

const Project::Listing& Project::List(const Path& folder) {
  const auto [place, is_new] = listings_.try_emplace(folder);
  Listing& listing = place->second;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; is_new && !error && entry != end;
       entry.increment(error)) {
    if (listing.by_name.size() == kMaxEntries) return listing = {};
    const Path& path = entry->path();
    const std::string name = path.filename();
    if (ignored_.contains(path)) continue;
    listing.by_name.emplace(name, path);
    const bool is_module =
        IsFolder(path) || (path.has_extension() && path.extension() != ".ipynb" &&
                           KindOfName(name) == FileKind::kCode);
    if (is_module) listing.by_module.emplace(name.substr(0, name.find('.')), path);
  }
  return listing;
}

std::vector<fs::path> Project::FilesUnder(const Path& folder) {
  std::vector<Path> files;
  std::deque<Path> folders = {folder};
  for (size_t count = 0; count < kMaxFolders && !folders.empty(); ++count, folders.pop_front()) {
    for (const auto& [name, path] : List(folders.front()).by_name) {
      std::error_code error;
      if (!IsFolder(path)) {
        files.push_back(path);
      } else if (!HoldsNoCode(path) && !fs::is_symlink(path, error)) {
        folders.push_back(path);
      }
    }
  }
  return files;
}

std::set<fs::path> Project::AllCode() {
  std::set<Path> code;
  for (const Path& file : FilesUnder(root_)) {
    if (KindOfName(file.filename()) == FileKind::kCode) code.insert(file);
  }
  return code;
}

}  // namespace ablate
