#include "harness/execute/slurm.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <optional>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/process/subprocess.h"

namespace ablate {
namespace {

constexpr std::array<std::string_view, 9> kEnded = {"BOOT_FAIL",     "CANCELLED", "COMPLETED",
                                                    "DEADLINE",      "FAILED",    "NODE_FAIL",
                                                    "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"};

std::string NumberOf(const std::string& id) { return id.substr(0, id.find(';')); }
std::string ClusterOf(const std::string& id) { return id.substr(NumberOf(id).size()); }

// On the cluster of job `id`, and without the variables by which users filter what it sees.
absl::StatusOr<std::vector<std::string>> Ask(std::vector<std::string> command,
                                             const std::string& id) {
  if (!ClusterOf(id).empty())
    command.insert(command.begin() + 1, "--clusters=" + ClusterOf(id).substr(1));
  EnvironmentChanges unset;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (text.starts_with("SQUEUE_") || text.starts_with("SCANCEL_"))
      unset[text.substr(0, text.find('='))];
  }
  return OutputOf(command, unset);
}

// The number after `key` in what `scontrol show config` prints.
std::optional<int64_t> SlurmLimit(const std::string& configuration, std::string_view key) {
  const std::vector<std::string_view> words =
      absl::StrSplit(configuration, absl::ByAnyChar(" =,"), absl::SkipEmpty());
  const auto name = std::ranges::find(words, key);
  if (int64_t value = 0; words.end() - name >= 2 && absl::SimpleAtoi(name[1], &value)) return value;
  return std::nullopt;
}

}  // namespace

absl::StatusOr<std::string> SubmitSlurmJob(std::vector<std::string> options,
                                           const std::vector<std::string>& script,
                                           const std::vector<std::string>& after) {
  options.insert(options.begin(), {"sbatch", "--parsable"});
  if (!after.empty()) {
    options.emplace_back("--dependency=afterany");
    for (const std::string& id : after) absl::StrAppend(&options.back(), ":", NumberOf(id));
    if (!ClusterOf(after[0]).empty())
      options.push_back("--clusters=" + ClusterOf(after[0]).substr(1));
  }
  options.insert(options.end(), script.begin(), script.end());
  const absl::StatusOr<std::vector<std::string>> lines = OutputOf(options);
  if (const std::string_view cause = lines.status().message(); !lines.ok()) {
    const bool outage =
        absl::StrContains(cause, "Unable to contact") || absl::StrContains(cause, "timed out");
    return outage ? absl::UnavailableError(cause) : absl::InvalidArgumentError(cause);
  }
  for (const std::string& line : *lines) {  // among any warnings
    if (!NumberOf(line).empty() && std::ranges::all_of(NumberOf(line), absl::ascii_isdigit))
      return line;
  }
  return absl::InvalidArgumentError("sbatch gave no job id: " + absl::StrJoin(*lines, "\n"));
}

void CancelSlurmJob(const std::string& id) {
  if (!id.empty()) Ask({"scancel", NumberOf(id)}, id).IgnoreError();
}

absl::StatusOr<int64_t> SlurmArrayLimit() {
  const absl::StatusOr<std::vector<std::string>> lines = OutputOf({"scontrol", "show", "config"});
  if (!lines.ok())
    return absl::FailedPreconditionError(
        absl::StrCat("--slurm needs a Slurm cluster, but ", lines.status().message()));
  const std::string configuration = absl::StrJoin(*lines, " ");
  const int64_t limit = SlurmLimit(configuration, "MaxArraySize").value_or(0);
  if (limit < 1) return absl::FailedPreconditionError("this Slurm cluster allows no job arrays");
  return std::clamp<int64_t>(SlurmLimit(configuration, "max_array_tasks").value_or(limit), 1,
                             limit);
}

absl::StatusOr<std::map<std::string, SlurmJobState>> SlurmJobsBeside(const std::string& id) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> lines,
                        Ask({"squeue", "--noheader", "--array", "--all", "--states=all",
                             "--format=%F %T", absl::StrCat("--user=", getuid())},
                            id));
  std::map<std::string, SlurmJobState> jobs;
  for (const std::string& line : lines) {
    const std::pair<std::string, std::string> words = absl::StrSplit(line, ' ');
    SlurmJobState& job = jobs[words.first + ClusterOf(id)];
    job.unfinished += std::ranges::count(kEnded, words.second) == 0 ? 1 : 0;
    job.queued += words.second == "PENDING" ? 1 : 0;
    job.cancelled |= words.second == "CANCELLED";
  }
  return jobs;
}

}  // namespace ablate
