#ifndef HARNESS_EXECUTE_SLURM_EXECUTOR_H_
#define HARNESS_EXECUTE_SLURM_EXECUTOR_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "harness/execute/sweep.h"

namespace ablate {

// As Sweep::Run, on Slurm. Runs go in waves, each a job array. Behind each waits a standby job,
// which takes the sweep over if this command has been stopped. The results folder must be on a
// shared file system.
absl::Status RunOnSlurm(Sweep& sweep, const std::vector<std::string>& sbatch_options);

// The body of one of those jobs, given the file that describes it.
absl::Status RunSlurmJob(const std::string& path, std::vector<std::string> program,
                         SweepListener& listener);

}  // namespace ablate

#endif  // HARNESS_EXECUTE_SLURM_EXECUTOR_H_
