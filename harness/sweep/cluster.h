#ifndef HARNESS_SWEEP_CLUSTER_H_
#define HARNESS_SWEEP_CLUSTER_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "harness/sweep/request.h"

namespace ablate {

// As RunSweep, but each missing goal (goals.h) is an element of a Slurm job array, and a last job
// writes the report. It submits them all at once and then only watches, so it may be stopped; the
// same command then watches again. The results folder must be on a shared file system.
absl::Status RunSweepOnSlurm(SweepRequest request, const std::vector<std::string>& sbatch_options);

// The body of one of those jobs, given the file that describes it.
absl::Status RunSlurmJob(const std::string& path);

}  // namespace ablate

#endif  // HARNESS_SWEEP_CLUSTER_H_
