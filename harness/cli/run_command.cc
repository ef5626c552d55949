#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/names.h"
#include "harness/cli/command.h"
#include "harness/cli/sweep_flags.h"
#include "harness/sweep/request.h"

namespace ablate {
namespace {

// Only what decides the table.
std::string RepeatingCommand(const Arguments& arguments) {
  std::string command = absl::StrCat("ablate run ", ShellWord(arguments.Text("SUITE")));
  for (const std::string_view flag : {"--variants", "--tasks", "--seeds"}) {
    if (!arguments.Has(flag)) continue;
    absl::StrAppend(&command, " ", flag, " ", ShellWord(absl::StrJoin(arguments.Texts(flag), ",")));
  }
  for (const std::string& set : arguments.Texts("--set"))
    absl::StrAppend(&command, " --set ", ShellWord(set));
  if (arguments.Has("--no-check")) command += " --no-check";
  return command;
}

absl::Status Run(const Arguments& arguments) {
  SuiteOverrides overrides{.variants = arguments.Texts("--variants"),
                           .tasks = arguments.Texts("--tasks"),
                           .sets = arguments.Texts("--set")};
  if (arguments.Has("--seeds")) overrides.seeds = arguments.Int("--seeds");
  SweepRequest request{.command = RepeatingCommand(arguments),
                       .out = arguments.Text("--out"),
                       .check = !arguments.Has("--no-check")};
  if (arguments.Has("--shard")) {
    ABSL_ASSIGN_OR_RETURN(request.shard, Shard::Parse(arguments.Text("--shard")));
  }
  ABSL_ASSIGN_OR_RETURN(request.suite,
                        SuiteSnapshot::Take(arguments.Text("SUITE"), std::move(overrides)));
  return LaunchSweep(arguments, std::move(request));
}

const bool kRegistered = RegisterCommand(
    {.name = "run",
     .summary = "Train a suite's variants, and compare them with its baseline.",
     .flags = WithSweepFlags(
         {{.name = "SUITE",
           .type = FlagType::kText,
           .help = "A built-in suite's name, or a YAML file.",
           .required = true},
          {"--variants", FlagType::kList,
           "These, or `all`, instead of the suite's. The baseline stays."},
          {"--tasks", FlagType::kList, "Only these of the suite's tasks."},
          {"--seeds", FlagType::kInt, "Seeds for each variant, instead of the suite's."},
          {"--set", FlagType::kRepeated, "Change a value of the suite, as in training.steps=200."},
          {"--out", FlagType::kText, "The results folder. By default, runs/<the suite's name>."},
          {"--shard", FlagType::kText, "I/N: do only the Ith of N parts, counting from 1."},
          {"--no-check", FlagType::kSwitch, "Train variants without checking them first."}}),
     .examples = {"ablate run quick", "ablate run quick --variants rope,rope+swiglu --seeds 5",
                  "ablate run study.yaml --set training.steps=2000 --dry-run",
                  "ablate run study.yaml --shard 2/4 --out runs/part2",
                  "ablate run study.yaml --slurm --sbatch='--partition=cpu --time=2:00:00'"},
     .run = Run});

}  // namespace
}  // namespace ablate
