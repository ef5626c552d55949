#include "harness/cli/sweep_flags.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "base/process/subprocess.h"
#include "harness/cli/progress.h"
#include "harness/execute/slurm_executor.h"
#include "harness/sweep/sweep.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

constexpr int64_t kMaxThreads = 1024;  // and jobs
constexpr double kMaxGigabytes = 1e6;

absl::StatusOr<int64_t> Parallelism(const Arguments& arguments, std::string_view flag) {
  if (!arguments.Has(flag)) return 0;
  if (arguments.Int(flag) <= kMaxThreads) return arguments.Int(flag);
  return absl::InvalidArgumentError(absl::StrCat(flag, " must be at most ", kMaxThreads));
}

}  // namespace

std::vector<Flag> WithSweepFlags(std::vector<Flag> flags) {
  flags.insert(
      flags.end(),
      {{"--time", FlagType::kText,
        "Stop after this long, as in 90s, 10m or 2h, with the table so far."},
       {"--jobs", FlagType::kInt,
        "Runs at once. By default, what cores and memory allow; of your own trainer, 1."},
       {"--threads", FlagType::kInt, "Threads in each run. Scores do not depend on it.", "1"},
       {"--dry-run", FlagType::kSwitch,
        "Print the runs, their memory and their time; train nothing."},
       {"--force", FlagType::kSwitch, "Train again what is stored. Old records are kept."},
       {"--keep-weights", FlagType::kSwitch, "Keep every run's weights, as safetensors."},
       {"--tensorboard", FlagType::kSwitch,
        "Write learning curves as events, in tensorboard/ of the results."},
       {"--slurm", FlagType::kSwitch, "Submit the missing runs to Slurm, and wait for them."},
       {"--sbatch", FlagType::kRepeated, "Options for sbatch, as in --sbatch='-p cpu --time=60'."},
       {.name = "--memory-gb",
        .type = FlagType::kReal,
        .help = "What all runs together may hold. By default, 90% of what the machine allows.",
        .least = 0.001},
       {.name = "--hang-seconds",
        .type = FlagType::kReal,
        .help = "Fail a run that makes no progress for this long. Default: 300; for your own "
                "trainer, none.",
        .least = 0.1},
       {.name = "--checkpoint-seconds",
        .type = FlagType::kReal,
        .help = "Time between a run's checkpoints.",
        .fallback = "60",
        .least = 0}});
  return flags;
}

absl::Status LaunchSweep(const Arguments& arguments, SweepOptions options) {
  ABSL_ASSIGN_OR_RETURN(options.jobs, Parallelism(arguments, "--jobs"));
  ABSL_ASSIGN_OR_RETURN(options.threads, Parallelism(arguments, "--threads"));
  if (arguments.Has("--memory-gb")) {
    options.memory_bytes =
        static_cast<int64_t>(1e9 * std::min(arguments.Real("--memory-gb"), kMaxGigabytes));
  }
  if (arguments.Has("--time")) {
    ABSL_ASSIGN_OR_RETURN(const double seconds,
                          ReadSeconds("--time", Node::Text(arguments.Text("--time"))));
    options.stop_at = absl::ToUnixMicros(absl::Now() + absl::Seconds(seconds));
  }
  if (arguments.Has("--hang-seconds")) options.hang_seconds = arguments.Real("--hang-seconds");
  if (arguments.Has("--force")) options.forced_at = absl::ToUnixMicros(absl::Now());
  options.checkpoint_seconds = arguments.Real("--checkpoint-seconds");
  options.scope.keep_weights = arguments.Has("--keep-weights");
  options.tensorboard = arguments.Has("--tensorboard");
  options.program = arguments.Texts("--");
  if (arguments.Has("--sbatch") && !arguments.Has("--slurm"))
    return absl::InvalidArgumentError("--sbatch needs --slurm");
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> sbatch_options,
                        SplitWords(absl::StrJoin(arguments.Texts("--sbatch"), " ")));

  // A cluster's nodes may have programs that this machine lacks.
  const std::vector<std::string>& program = arguments.Texts("--");
  if (!program.empty() && !arguments.Has("--slurm") && !absl::StrContains(program.front(), '{')) {
    ABSL_RETURN_IF_ERROR(FindProgram(program.front()).status());
  }
  Progress progress;
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Sweep> sweep,
                        Sweep::Open(std::move(options), progress));
  if (arguments.Has("--dry-run")) return sweep->DryRun();
  if (arguments.Has("--slurm")) return RunOnSlurm(*sweep, sbatch_options);
  ABSL_RETURN_IF_ERROR(sweep->study().runs_here);
  LocalExecutor executor(*sweep);
  return sweep->Run(executor);
}

}  // namespace ablate
