#include "harness/cli/sweep_flags.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "harness/sweep/cluster.h"
#include "harness/sweep/forecast.h"
#include "harness/sweep/slurm.h"
#include "harness/sweep/sweep.h"

namespace ablate {
namespace {

constexpr int64_t kMostThreads = 1024;  // and jobs
constexpr double kMostGigabytes = 1e6;

absl::StatusOr<int64_t> Parallelism(const Arguments& arguments, std::string_view flag) {
  if (!arguments.Has(flag)) return 0;
  if (arguments.Int(flag) <= kMostThreads) return arguments.Int(flag);
  return absl::InvalidArgumentError(absl::StrCat(flag, " must be at most ", kMostThreads));
}

}  // namespace

std::vector<Flag> WithSweepFlags(std::vector<Flag> flags) {
  flags.insert(
      flags.end(),
      {{"--jobs", FlagType::kInt, "Runs at once. By default, as many as cores and memory allow."},
       {"--threads", FlagType::kInt, "Threads in each run. Scores do not depend on it.", "1"},
       {"--dry-run", FlagType::kSwitch,
        "Print the runs, their memory and their time; train nothing."},
       {"--force", FlagType::kSwitch, "Train again what is stored. Old records are kept."},
       {"--keep-weights", FlagType::kSwitch, "Keep every run's weights, as safetensors."},
       {"--slurm", FlagType::kSwitch, "Submit the missing runs to Slurm, and wait for them."},
       {"--sbatch", FlagType::kRepeated, "Options for sbatch, as in --sbatch='-p cpu --time=60'."},
       {.name = "--memory-gb",
        .type = FlagType::kReal,
        .help = "What all runs together may hold. By default, 90% of what the machine allows.",
        .least = 0.001},
       {.name = "--hang-seconds",
        .type = FlagType::kReal,
        .help = "Fail a run that makes no progress for this long.",
        .fallback = "300",
        .least = 0.1},
       {.name = "--checkpoint-seconds",
        .type = FlagType::kReal,
        .help = "Time between a run's checkpoints.",
        .fallback = "60",
        .least = 0}});
  return flags;
}

absl::Status LaunchSweep(const Arguments& arguments, SweepRequest request) {
  ABSL_ASSIGN_OR_RETURN(request.jobs, Parallelism(arguments, "--jobs"));
  ABSL_ASSIGN_OR_RETURN(request.threads, Parallelism(arguments, "--threads"));
  if (arguments.Has("--memory-gb")) {
    request.memory_bytes =
        static_cast<int64_t>(1e9 * std::min(arguments.Real("--memory-gb"), kMostGigabytes));
  }
  request.hang_seconds = arguments.Real("--hang-seconds");
  request.checkpoint_seconds = arguments.Real("--checkpoint-seconds");
  request.keep_weights = arguments.Has("--keep-weights");
  if (arguments.Has("--force")) request.forced_at = absl::ToUnixMicros(absl::Now());

  if (arguments.Has("--sbatch") && !arguments.Has("--slurm")) {
    return absl::InvalidArgumentError("--sbatch needs --slurm");
  }
  if (arguments.Has("--dry-run")) return ForecastSweep(std::move(request));
  if (!arguments.Has("--slurm")) return RunSweep(std::move(request));
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> sbatch_options,
                        SplitWords(absl::StrJoin(arguments.Texts("--sbatch"), " ")));
  return RunSweepOnSlurm(std::move(request), sbatch_options);
}

}  // namespace ablate
