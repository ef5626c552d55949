#include "harness/cli/command.h"
#include "harness/cli/progress.h"
#include "harness/execute/serve.h"
#include "harness/execute/slurm_executor.h"
#include "harness/sweep/sweep.h"

namespace ablate {
namespace {

absl::Status Work(const Arguments& arguments) {
  if (!arguments.Has("JOB")) return ServeParent(arguments.Texts("--"));
  Progress progress;
  return RunSlurmJob(
      arguments.Text("JOB"), arguments.Texts("--"), progress,
      [&](SweepOptions options) { return Sweep::Open(std::move(options), progress); });
}

const bool kRegistered = RegisterCommand(
    {.name = "worker",
     .summary = "Do a part of a sweep. `run` starts it.",
     .flags = {{"JOB", FlagType::kText, "A Slurm job's file. Without one, it serves its parent."}},
     .examples = {"ablate worker runs/study/slurm/3f9a0c7b21de/1767268800000000-train.json"},
     .run = Work,
     .takes_program = true,
     .hidden = true});

}  // namespace
}  // namespace ablate
