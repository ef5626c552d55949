#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/names.h"
#include "base/secrets/secrets.h"
#include "harness/cli/command.h"
#include "harness/cli/sweep_flags.h"

namespace ablate {
namespace {

// Only what decides the table.
std::string RepeatingCommand(const Arguments& arguments) {
  std::string command = absl::StrCat("ablate run ", ShellWord(arguments.Text("SUITE")));
  for (const std::string_view flag :
       {"--variants", "--tasks", "--seeds", "--trainer", "--device", "--processes"}) {
    if (!arguments.Has(flag)) continue;
    absl::StrAppend(&command, " ", flag, " ", ShellWord(absl::StrJoin(arguments.Texts(flag), ",")));
  }
  for (const std::string& set : arguments.Texts("--set"))
    absl::StrAppend(&command, " --set ", ShellWord(set));
  if (arguments.Has("--no-check")) command += " --no-check";
  if (arguments.Has("--")) command += " --";
  const Secrets secrets(arguments.Texts("--"));
  for (const std::string& word : arguments.Texts("--"))
    absl::StrAppend(&command, " ", ShellWord(secrets.Hide(word)));
  return command;
}

absl::Status ReadShard(std::string_view text, Scope& scope) {
  const std::pair<std::string_view, std::string_view> parts =
      absl::StrSplit(text, absl::MaxSplits('/', 1));
  if (absl::SimpleAtoi(parts.first, &scope.shard) &&
      absl::SimpleAtoi(parts.second, &scope.shards) && scope.shard >= 1 &&
      scope.shard <= scope.shards) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("--shard must be I/N with I from 1 to N, such as 2/4, not '", text, "'"));
}

absl::Status Run(const Arguments& arguments) {
  SuiteOverrides overrides{.variants = arguments.Texts("--variants"),
                           .tasks = arguments.Texts("--tasks"),
                           .sets = arguments.Texts("--set")};
  if (absl::EqualsIgnoreCase(arguments.Text("--seeds"), "auto")) {
    overrides.sets.emplace_back("seeds=auto");
  } else if (arguments.Has("--seeds")) {
    overrides.seeds = Node::Text(arguments.Text("--seeds")).AsInt().value_or(0);
    if (overrides.seeds < 1)
      return absl::InvalidArgumentError(
          absl::StrCat("--seeds must be auto or a whole number, at least 1, not '",
                       arguments.Text("--seeds"), "'"));
  }
  for (const std::string_view flag : {"--trainer", "--device", "--processes"}) {
    if (arguments.Has(flag))
      overrides.sets.push_back(absl::StrCat(flag.substr(2), "=", arguments.Text(flag)));
  }
  SweepOptions options;
  options.command = RepeatingCommand(arguments);
  options.out = arguments.Text("--out");
  options.check = !arguments.Has("--no-check");
  if (arguments.Has("--shard")) {
    ABSL_RETURN_IF_ERROR(ReadShard(arguments.Text("--shard"), options.scope));
  }
  ABSL_ASSIGN_OR_RETURN(options.suite,
                        SuiteSnapshot::Take(arguments.Text("SUITE"), std::move(overrides)));
  // Other machines will train, and may lack what this one has.
  const bool is_spread = arguments.Has("--slurm") || options.scope.shards > 1;
  if (std::string& precision = options.suite.overrides.auto_precision;
      is_spread && !precision.empty() && arguments.Text("--device") != "cuda")
    precision = "fp32";
  return LaunchSweep(arguments, std::move(options));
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
          {"--seeds", FlagType::kText,
           "Seeds for each variant, or `auto` for as many as settle its row."},
          {"--set", FlagType::kRepeated, "Change a value of the suite, as in training.steps=200."},
          {"--trainer", FlagType::kText, "Our engine, or the same models in PyTorch.", "",
           "builtin|torch"},
          {"--device", FlagType::kText, "Where PyTorch trains. With cuda each run has its own GPU.",
           "", "cpu|cuda"},
          {"--processes", FlagType::kInt,
           "PyTorch's processes, or GPUs, that share each run's batches."},
          {"--out", FlagType::kText, "The results folder. By default, runs/<the suite's name>."},
          {"--shard", FlagType::kText, "I/N: do only the Ith of N parts, counting from 1."},
          {"--no-check", FlagType::kSwitch, "Train variants without checking them first."}}),
     .examples = {"ablate run quick", "ablate run quick --variants rope,rope+swiglu --seeds 5",
                  "ablate run study.yaml --set training.steps=2000 --dry-run",
                  "ablate run study.yaml --seeds auto --time 10m",
                  "ablate run study.yaml -- python train.py {settings} --seed={seed}",
                  "ablate run study.yaml --trainer torch --device cuda",
                  "ablate run study.yaml --shard 2/4 --out runs/part2",
                  "ablate run study.yaml --slurm --sbatch='--partition=cpu --time=2:00:00'"},
     .run = Run,
     .takes_program = true});

}  // namespace
}  // namespace ablate
