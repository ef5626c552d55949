#include <algorithm>
#include <iostream>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "base/process/subprocess.h"
#include "harness/cli/command.h"
#include "harness/cli/progress.h"
#include "harness/judge/judge.h"
#include "harness/judge/progress_files.h"

namespace ablate {
namespace {

absl::StatusOr<Ruling> RuleOnEdit(const Arguments& arguments) {
  SweepOptions options;
  options.out = arguments.Text("--out");
  options.program = arguments.Texts("--");
  options.jobs = arguments.Has("--jobs") ? arguments.Int("--jobs") : 0;
  options.threads = arguments.Int("--threads");
  options.check = !arguments.Has("--no-check");
  if (std::max(options.jobs, options.threads) > 1024)
    return absl::InvalidArgumentError("--jobs and --threads must be at most 1024");
  if (!options.program.empty() && !absl::StrContains(options.program.front(), '{')) {
    ABSL_RETURN_IF_ERROR(FindProgram(options.program.front()).status());
  }
  // The judge chooses its own seeds, but the trainer must know that there will be several.
  ABSL_ASSIGN_OR_RETURN(
      options.suite,
      SuiteSnapshot::Take(arguments.Text("SUITE"), {.variants = arguments.Texts("--variants"),
                                                    .tasks = arguments.Texts("--tasks"),
                                                    .seeds = 3,
                                                    .sets = arguments.Texts("--set")}));
  Progress progress;
  return Judge(std::move(options), {arguments.Text("--message"), arguments.Has("--if-no-worse")},
               progress, [&](std::span<const Try> tries) {
                 std::cout << (arguments.Text("--format") == "json" ? AnswerJson(tries).Compact()
                                                                    : AnswerLine(tries))
                           << "\n"
                           << std::flush;
               });
}

// The exit status 1 means "discard", so no error may give it.
absl::Status JudgeEdit(const Arguments& arguments) {
  const absl::StatusOr<Ruling> ruling = RuleOnEdit(arguments);
  if (!ruling.ok())
    return absl::IsCancelled(ruling.status())
               ? ruling.status()
               : absl::FailedPreconditionError(ruling.status().message());
  return ExitWith(*ruling == Ruling::kKeep ? 0 : *ruling == Ruling::kDiscard ? 1 : 3);
}

const bool kRegistered = RegisterCommand(
    {.name = "judge",
     .summary = "Say whether to keep an edit: exit 0 to keep, 1 to discard, 3 if it is broken.",
     .flags =
         {{.name = "SUITE",
           .type = FlagType::kText,
           .help = "A YAML file with one task.",
           .required = true},
          {"--message", FlagType::kText, "What the edit does. By default, its commit's subject."},
          {"--if-no-worse", FlagType::kSwitch,
           "Keep it if it is surely no worse, as for simpler code."},
          {"--format", FlagType::kText, "How to print the answer.", "text", "text|json"},
          {"--out", FlagType::kText,
           "The ledger's folder. By default, runs/<the suite's name>-judge."},
          {"--variants", FlagType::kList, "The one variant to follow, if the suite has several."},
          {"--tasks", FlagType::kList, "The one task to follow, likewise."},
          {"--set", FlagType::kRepeated, "Change a value of the suite, as in training.steps=200."},
          {"--jobs", FlagType::kInt, "Runs of one side at once."},
          {"--threads", FlagType::kInt, "Threads in each run.", "1"},
          {"--no-check", FlagType::kSwitch, "Train a model without checking it first."}},
     .examples = {"ablate judge loop.yaml --message 'wider MLP' -- python train.py",
                  "ablate judge loop.yaml --if-no-worse --format json -- python train.py",
                  "ablate judge formula.yaml"},
     .run = JudgeEdit,
     .takes_program = true});

}  // namespace

}  // namespace ablate
