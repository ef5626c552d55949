#ifndef HARNESS_EXECUTE_SLURM_H_
#define HARNESS_EXECUTE_SLURM_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

// Slurm's own commands, found in PATH. A job's id is "ID", or "ID;CLUSTER" on another cluster.
namespace ablate {

// `words` follow sbatch. With `after`, it starts when that job has ended, however it ends.
// InvalidArgument, with sbatch's words, if it is refused; Unavailable if nothing answers.
absl::StatusOr<std::string> SubmitSlurmJob(std::vector<std::string> options,
                                           const std::vector<std::string>& script,
                                           const std::string& after = "");

void CancelSlurmJob(const std::string& id);

// The most elements that one array may have.
absl::StatusOr<int64_t> SlurmArrayLimit();

struct SlurmJobState {
  int64_t unfinished = 0;  // elements
  bool cancelled = false;  // by someone, which preemption is not
};

// Of this user's jobs on the cluster of job `id`, by their ids. Slurm soon forgets those that
// ended.
absl::StatusOr<std::map<std::string, SlurmJobState>> SlurmJobsBeside(const std::string& id);

}  // namespace ablate

#endif  // HARNESS_EXECUTE_SLURM_H_
