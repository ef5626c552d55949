#ifndef HARNESS_EXECUTE_SLURM_EXECUTOR_H_
#define HARNESS_EXECUTE_SLURM_EXECUTOR_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "harness/execute/executor.h"

namespace ablate {

// As Campaign::Run, on Slurm. Runs go in waves, each a job array. Behind each waits a standby job,
// which takes the sweep over if this command has been stopped. The results folder must be on a
// shared file system.
absl::Status RunOnSlurm(Campaign& campaign, const std::vector<std::string>& sbatch_options);

// The body of one of those jobs, given the file that describes it.
absl::Status RunSlurmJob(
    const std::string& path, std::vector<std::string> program, SweepListener& listener,
    absl::FunctionRef<absl::StatusOr<std::unique_ptr<Campaign>>(SweepOptions)> open);

}  // namespace ablate

#endif  // HARNESS_EXECUTE_SLURM_EXECUTOR_H_
