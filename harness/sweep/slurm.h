#ifndef HARNESS_SWEEP_SLURM_H_
#define HARNESS_SWEEP_SLURM_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace ablate {

// Slurm's own commands, found in PATH.

struct SlurmJob {
  std::vector<std::string> options;  // for sbatch
  std::string script;                // a path
  std::vector<std::string> arguments;
  int64_t array_size = 0;          // 0 for a single job; elements count from 0
  std::vector<std::string> after;  // ids of jobs that must end first, however they end
};

// Returns the job's id. InvalidArgument, with sbatch's words, if it is refused.
absl::StatusOr<std::string> SubmitSlurmJob(const SlurmJob& job);

void CancelSlurmJobs(const std::vector<std::string>& ids);

// The most elements that one array may have.
absl::StatusOr<int64_t> SlurmArrayLimit();

// How many elements of this user's jobs are waiting or running, by job id.
absl::StatusOr<std::map<std::string, int64_t>> QueuedSlurmJobs();

// Splits at spaces as a shell would, with single and double quotes.
absl::StatusOr<std::vector<std::string>> SplitWords(std::string_view text);

}  // namespace ablate

#endif  // HARNESS_SWEEP_SLURM_H_
