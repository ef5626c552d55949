#ifndef HARNESS_EXECUTE_SLURM_H_
#define HARNESS_EXECUTE_SLURM_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

// Slurm's own commands, found in PATH. A job's id is "ID", or "ID;CLUSTER" on another cluster.
namespace ablate {

// `words` follow sbatch. It starts when the jobs of `after` have ended, however they end.
// InvalidArgument, with sbatch's words, if it is refused; Unavailable if nothing answers.
absl::StatusOr<std::string> SubmitSlurmJob(std::vector<std::string> options,
                                           const std::vector<std::string>& script,
                                           const std::vector<std::string>& after);

void CancelSlurmJob(const std::string& id);

// The most elements that one array may have.
absl::StatusOr<int64_t> SlurmArrayLimit();

struct SlurmJobState {
  int64_t unfinished = 0;  // elements
  int64_t queued = 0;      // of those, the ones that have not started
  bool cancelled = false;  // by someone, which preemption is not
};

// Of this user's jobs on the cluster of job `id`, by their ids. Slurm soon forgets those that
// ended.
absl::StatusOr<std::map<std::string, SlurmJobState>> SlurmJobsBeside(const std::string& id);

}  // namespace ablate

#endif  // HARNESS_EXECUTE_SLURM_H_
