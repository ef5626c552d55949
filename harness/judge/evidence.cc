#include "harness/judge/evidence.h"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <set>

#include "absl/status/status_macros.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/files.h"
#include "harness/project/project.h"
#include "harness/trainer/external/program.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<Repository> CodeOf(const std::string& folder, const fs::path& root) {
  absl::StatusOr<Repository> code =
      Repository::Private(RealPath(ResultStore(folder).CodeFolder()), root);
  if (absl::IsNotFound(code.status()))
    return absl::FailedPreconditionError("the judge keeps code with git, which is not installed");
  return code;
}

// Larger files are data, which both sides read where it lies.
absl::StatusOr<std::string> StoreCode(Study& study, const Row& row, const SweepOptions& options,
                                      const std::optional<Repository>& users) {
  ABSL_RETURN_IF_ERROR(TrainerOf(study.suite).make(study, options)->InspectTasks());
  ABSL_ASSIGN_OR_RETURN(const Program program, ProgramOf(row.first()));
  std::set<fs::path> files =
      Project(program.root, RealPath("."), {}, {RealPath(options.out)}).AllCode();
  if (users) files.merge(users->TrackedFiles());
  for (const auto& [name, hash] : program.sources) {
    std::string relative;
    absl::CUnescape(name, &relative);
    const fs::path file = (RealPath(study.suite.folder) / relative).lexically_normal();
    if (IsWithin(file, program.root)) files.insert(file);
  }
  std::erase_if(files, [&](const fs::path& file) {
    std::error_code error;
    return !fs::is_regular_file(file, error) || fs::file_size(file, error) > kMaxCopiedBytes ||
           RealPath(file.parent_path()) != file.parent_path() ||
           file == RealPath(study.suite.source) || IsWithin(file, RealPath(options.out));
  });
  ABSL_ASSIGN_OR_RETURN(const Repository code, CodeOf(options.out, program.root));
  return code.Store(files);
}

// For the diff alone.
absl::StatusOr<std::string> StoreSuite(const SweepOptions& options, const fs::path& root) {
  const fs::path source = RealPath(options.suite.source);
  const fs::path folder = RealPath(options.store().CodeFolder()) / "suite";
  const fs::path copy =
      folder / (IsWithin(source, root) ? source.lexically_relative(root) : source.filename());
  std::string text = options.suite.text;
  for (const std::string& assignment : options.suite.overrides.sets)
    absl::StrAppend(&text, "# --set ", assignment, "\n");
  ABSL_RETURN_IF_ERROR(WriteFileAtomically(copy, text));
  ABSL_ASSIGN_OR_RETURN(const Repository code, CodeOf(options.out, folder));
  return code.Store({copy});
}

absl::StatusOr<FileHashes> HashProtected(const Suite& suite, const std::string& folder) {
  std::set<fs::path> files;
  for (const std::string& glob : suite.keys.Texts("protect")) {
    absl::StatusOr<std::set<fs::path>> named = ExpandGlob(glob, suite.folder, folder);
    if (named.ok()) files.merge(*named);
  }
  return HashFiles(files, suite.folder);
}

}  // namespace

absl::StatusOr<Try> TakeChallenger(Study& study, const SweepOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const Row* row, JudgedRow(study));
  Try entry = {.date = absl::FormatTime("%Y-%m-%d %H:%M", absl::Now(), absl::LocalTimeZone()),
               .suite = Encode(options.suite),
               .variant = row->variant->name};
  const std::optional<Repository> users = Repository::Holding(RealPath("."));
  if (study.trainer.needs_command) {
    ABSL_ASSIGN_OR_RETURN(entry.tree, StoreCode(study, *row, options, users));
    ABSL_ASSIGN_OR_RETURN(const Program program, ProgramOf(row->first()));
    entry.clean = program.clean;
  }
  if (users) {
    entry.commit = users->CommitOf("HEAD").value_or("");
    entry.clean = entry.clean != false && users->IsClean();
    if (entry.clean == true && !entry.commit.empty())
      entry.message = users->SubjectOf(entry.commit);
  }
  ABSL_ASSIGN_OR_RETURN(entry.suite_tree,
                        StoreSuite(options, users ? users->root() : RealPath(".")));
  ABSL_ASSIGN_OR_RETURN(entry.protected_files, HashProtected(study.suite, options.out));
  return entry;
}

absl::Status WriteDiff(const Try& champion, const Try& challenger, const std::string& folder) {
  ABSL_ASSIGN_OR_RETURN(const Repository code, CodeOf(folder, RealPath(folder)));
  const std::string draft = RealPath(ResultStore(folder).CodeFolder()) / "draft.diff";
  std::string diff;
  for (const auto tree : {&Try::suite_tree, &Try::tree}) {
    if ((champion.*tree).empty() || (challenger.*tree).empty()) continue;
    ABSL_RETURN_IF_ERROR(code.WriteDiff(champion.*tree, challenger.*tree, draft));
    diff += ReadFile(draft).value_or("");
  }
  return WriteFileAtomically(DiffPath(folder, challenger), diff);
}

absl::Status TagCode(const Try& decided, const std::string& folder) {
  if (decided.tree.empty()) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const Repository code, CodeOf(folder, RealPath(folder)));
  ABSL_RETURN_IF_ERROR(code.Tag(absl::StrCat("try-", decided.number), decided.tree));
  return decided.ruling == Ruling::kKeep ? code.Tag("champion", decided.tree) : absl::OkStatus();
}

std::string ChangeOfScoring(const Try& entry, const Contender& champion,
                            const Contender& challenger, const std::string& folder) {
  const SuiteTask& before = *champion.row().task->written;
  const SuiteTask& now = *challenger.row().task->written;
  if (before.kind != now.kind) return "the task's kind";
  for (const OptionSpec& option : before.kind->options) {
    const auto value = [&](const SuiteTask& task) {
      return ToJson(task.options.values())[option.name];
    };
    if (option.name != "sources" && option.name != "equal_lengths" && value(before) != value(now))
      return absl::StrCat("the task's ", option.name);
  }
  if (champion.row().task->info.data_hash != challenger.row().task->info.data_hash)
    return "the task's data";
  for (const std::string& glob : champion.suite().keys.Texts("protect")) {
    if (std::ranges::count(challenger.suite().keys.Texts("protect"), glob) == 0)
      return "the suite's `protect`";
  }
  const FileHashes hashes = HashProtected(champion.suite(), folder).value_or(FileHashes());
  FileHashes changed;
  std::ranges::set_symmetric_difference(hashes, entry.protected_files,
                                        std::inserter(changed, changed.end()));
  return changed.empty() ? "" : "the protected file " + changed.begin()->first;
}

}  // namespace ablate
