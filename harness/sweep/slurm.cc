#include "harness/sweep/slurm.h"

#include <unistd.h>

#include <algorithm>
#include <optional>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "harness/sweep/subprocess.h"

namespace ablate {
namespace {

// The number after `key` in what `scontrol show config` prints.
std::optional<int64_t> Setting(const std::string& configuration, std::string_view key) {
  const std::vector<std::string_view> words =
      absl::StrSplit(configuration, absl::ByAnyChar(" =,"), absl::SkipEmpty());
  const auto name = std::ranges::find(words, key);
  int64_t value = 0;
  if (words.end() - name >= 2 && absl::SimpleAtoi(name[1], &value)) return value;
  return std::nullopt;
}

}  // namespace

absl::StatusOr<std::string> SubmitSlurmJob(const SlurmJob& job) {
  std::vector<std::string> command = {"sbatch", "--parsable"};
  command.insert(command.end(), job.options.begin(), job.options.end());
  if (job.array_size > 0) command.push_back(absl::StrCat("--array=0-", job.array_size - 1));
  if (!job.after.empty())
    command.push_back("--dependency=afterany:" + absl::StrJoin(job.after, ":"));
  command.push_back(job.script);
  command.insert(command.end(), job.arguments.begin(), job.arguments.end());

  const absl::StatusOr<std::vector<std::string>> lines = OutputOf(command);
  if (!lines.ok()) return absl::InvalidArgumentError(lines.status().message());
  for (const std::string& line : *lines) {  // "ID" or "ID;CLUSTER", among any warnings
    std::string id = line.substr(0, line.find(';'));
    if (!id.empty() && std::ranges::all_of(id, absl::ascii_isdigit)) return id;
  }
  return absl::InvalidArgumentError("sbatch gave no job id: " + absl::StrJoin(*lines, "\n"));
}

void CancelSlurmJobs(const std::vector<std::string>& ids) {
  std::vector<std::string> command = {"scancel"};
  command.insert(command.end(), ids.rbegin(), ids.rend());  // or the later ones would start
  if (!ids.empty()) OutputOf(command).IgnoreError();
}

absl::StatusOr<int64_t> SlurmArrayLimit() {
  const absl::StatusOr<std::vector<std::string>> lines = OutputOf({"scontrol", "show", "config"});
  if (!lines.ok()) {
    return absl::FailedPreconditionError(
        absl::StrCat("--slurm needs a Slurm cluster, but ", lines.status().message()));
  }
  const std::string configuration = absl::StrJoin(*lines, " ");
  const int64_t limit = Setting(configuration, "MaxArraySize").value_or(0);
  if (limit < 1) return absl::FailedPreconditionError("this Slurm cluster allows no job arrays");
  return std::clamp<int64_t>(Setting(configuration, "max_array_tasks").value_or(limit), 1, limit);
}

absl::StatusOr<std::map<std::string, int64_t>> QueuedSlurmJobs() {
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> ids,
                        OutputOf({"squeue", "--noheader", "--array", "--all", "--format=%F",
                                  absl::StrCat("--user=", getuid())}));
  std::map<std::string, int64_t> counts;
  for (const std::string& id : ids) ++counts[id];
  return counts;
}

absl::StatusOr<std::vector<std::string>> SplitWords(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (const char c : text) {
    if (quote == 0 && absl::ascii_isspace(c)) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (quote == 0 && (c == '\'' || c == '"')) {
      quote = c;
    } else if (c == quote) {
      quote = 0;
    } else {
      words.back() += c;
    }
  }
  if (quote != 0)
    return absl::InvalidArgumentError(absl::StrCat("a quote is not closed in: ", text));
  return words;
}

}  // namespace ablate
