#include "harness/cli/command.h"
#include "harness/sweep/cluster.h"
#include "harness/sweep/crew.h"

namespace ablate {
namespace {

absl::Status Work(const Arguments& arguments) {
  return arguments.Has("JOB") ? RunSlurmJob(arguments.Text("JOB")) : ServeErrands();
}

const bool kRegistered = RegisterCommand(
    {.name = "worker",
     .summary = "Do a part of a sweep. `run` starts it.",
     .flags = {{"JOB", FlagType::kText, "A Slurm job's file. Without one, it serves its parent."}},
     .examples = {"ablate worker runs/study/slurm/20260101-120000.000000/2-report.json"},
     .run = Work,
     .hidden = true});

}  // namespace
}  // namespace ablate
