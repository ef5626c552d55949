#include "harness/project/git.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/files.h"

namespace ablate {
namespace {

namespace fs = std::filesystem;

constexpr size_t kFilesAtOnce = 500;

std::vector<std::string> Fields(const std::string& text) {
  return absl::StrSplit(text, absl::ByChar('\0'), absl::SkipEmpty());
}

}  // namespace

Repository::Repository(Path root, EnvironmentChanges environment)
    : root_(std::move(root)), environment_(std::move(environment)) {
  // A hook of git's has these set for its own repository.
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"})
    environment_.try_emplace(name);
  environment_["GIT_OPTIONAL_LOCKS"] = "0";
}

// Gives the output without its line ends.
absl::StatusOr<std::string> Repository::Git(std::vector<std::string> words,
                                            const Path& index) const {
  words.insert(words.begin(), {"git", "-C", root_, "-c", "core.splitIndex=false", "-c",
                               "core.sparseCheckout=false", "-c", "core.hooksPath=/dev/null"});
  EnvironmentChanges environment = environment_;
  if (!index.empty()) environment["GIT_INDEX_FILE"] = index;
  ABSL_ASSIGN_OR_RETURN(const auto git,
                        Subprocess::Start(words, environment, Subprocess::Errors::kApart));
  std::string output;
  std::string errors;
  while (const auto line = git->output().Receive()) output += *line;
  while (const auto line = git->errors().Receive()) absl::StrAppend(&errors, " ", *line);
  if (git->WaitForExit() == 0) return output;
  return absl::FailedPreconditionError(absl::StrCat("git failed in ", root_.string(), ":", errors));
}

std::optional<Repository> Repository::Holding(const Path& folder) {
  const absl::StatusOr<std::string> root =
      Repository(folder, {}).Git({"rev-parse", "--show-toplevel"});
  return root.ok() ? std::optional(Repository(*root, {})) : std::nullopt;
}

absl::StatusOr<Repository> Repository::Private(const Path& store, const Path& root) {
  const EnvironmentChanges plain = {{"GIT_CONFIG_GLOBAL", "/dev/null"},
                                    {"GIT_CONFIG_NOSYSTEM", "1"}};
  // Files are kept byte for byte, whatever the project's own attributes say.
  if (std::error_code error; !fs::exists(store / "info/attributes", error)) {
    ABSL_RETURN_IF_ERROR(
        Repository(root, plain).Git({"init", "--quiet", "--bare", "--template=", store}).status());
    ABSL_RETURN_IF_ERROR(WriteFileAtomically(store / "info/attributes",
                                             "* -text -filter -ident -working-tree-encoding\n"));
  }
  Repository own(root, plain);
  own.environment_["GIT_DIR"] = store;
  own.environment_["GIT_WORK_TREE"] = root;
  return own;
}

absl::StatusOr<std::string> Repository::CommitOf(const std::string& ref) const {
  absl::StatusOr<std::string> commit =
      Git({"rev-parse", "--verify", "--quiet", "--end-of-options", ref + "^{commit}"});
  if (commit.ok()) return commit;
  return absl::NotFoundError(absl::StrCat("the repository at ", root_.string(),
                                          " has no commit, branch or tag '", ref, "'"));
}

std::string Repository::SubjectOf(const std::string& commit) const {
  return Git({"log", "-1", "--no-show-signature", "--format=%s", commit}).value_or("");
}

bool Repository::IsClean(const std::set<Path>& sources) const {
  if (!Git({"status", "--porcelain", "--untracked-files=no"}).value_or("?").empty()) return false;
  return sources.empty() ||
         std::ranges::none_of(
             Fields(Git({"ls-files", "-z", "--others", "--exclude-standard"}).value_or("")),
             [&](const std::string& name) { return sources.contains(root_ / name); });
}

std::set<fs::path> Repository::TrackedFiles() const {
  std::set<Path> files;
  for (const std::string& name :
       Fields(Git({"ls-files", "-z", "--recurse-submodules"}).value_or("")))
    files.insert(root_ / name);
  return files;
}

absl::StatusOr<std::vector<Repository::Entry>> Repository::List(const std::string& tree) const {
  ABSL_ASSIGN_OR_RETURN(const std::string text, Git({"ls-tree", "-r", "-z", tree}));
  std::vector<Entry> entries;
  for (const std::string& line : Fields(text)) {  // "MODE TYPE OBJECT\tPATH"
    const size_t tab = line.find('\t');
    const size_t space = line.rfind(' ', tab);
    entries.push_back({line.substr(tab + 1), line.substr(space + 1, tab - space - 1),
                       line.starts_with("160000")});
  }
  return entries;
}

absl::Status Repository::Extract(const std::string& tree, const Path& folder) const {
  std::error_code error;
  fs::create_directories(folder, error);
  const Path index = folder / ".ablate-index";
  ABSL_RETURN_IF_ERROR(Git({"read-tree", tree}, index).status());
  ABSL_RETURN_IF_ERROR(
      Git({"--work-tree", folder, "-C", folder, "--git-dir",
           Git({"rev-parse", "--absolute-git-dir"}).value_or(""), "checkout-index", "--all"},
          index)
          .status());
  fs::remove(index, error);
  ABSL_ASSIGN_OR_RETURN(const std::vector<Entry> entries, List(tree));
  for (const Entry& entry : entries) {
    if (!entry.is_submodule || !fs::exists(root_ / entry.path / ".git", error)) continue;
    ABSL_RETURN_IF_ERROR(
        Repository(root_ / entry.path, {}).Extract(entry.object, folder / entry.path));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> Repository::Store(const std::set<Path>& files) const {
  const Path index = Path(environment_.at("GIT_DIR").value_or("")) / "index";
  std::error_code error;
  for (const char* left_by_a_kill : {"", ".lock"})
    fs::remove(index.string() + left_by_a_kill, error);
  for (auto file = files.begin(); file != files.end();) {
    std::vector<std::string> words = {"update-index", "--add", "--"};
    for (; file != files.end() && words.size() < kFilesAtOnce; ++file)
      words.push_back(file->lexically_relative(root_));
    ABSL_RETURN_IF_ERROR(Git(words).status());
  }
  return Git({"write-tree"});
}

absl::Status Repository::Tag(const std::string& name, const std::string& tree) const {
  std::error_code error;
  fs::remove(Path(environment_.at("GIT_DIR").value_or("")) / "refs/tags" / (name + ".lock"),
             error);  // left by a kill
  return Git({"update-ref", "refs/tags/" + name, tree}).status();
}

absl::Status Repository::WriteDiff(const std::string& from, const std::string& to,
                                   const Path& file) const {
  return Git({"diff", "--no-ext-diff", "--no-textconv", "--output", file, from, to}).status();
}

}  // namespace ablate
