#include <algorithm>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/names.h"
#include "harness/cli/command.h"
#include "harness/cli/sweep_flags.h"
#include "harness/sweep/plan_file.h"

namespace ablate {
namespace {

constexpr int64_t kMaxSeeds = 1000;

absl::Status CheckScope(const StoredPlan& screen, const Scope& scope) {
  if (scope.confirmation_seeds > kMaxSeeds) {
    return absl::InvalidArgumentError(absl::StrCat("--seeds must be at most ", kMaxSeeds));
  }
  if (scope.confirm.empty())
    return absl::InvalidArgumentError("--variants must name a variant other than the baseline");
  std::vector<std::string> names;
  for (const PlanRow& row : screen.rows) {
    if (std::ranges::count(names, row.variant) == 0) names.push_back(row.variant);
  }
  for (const std::string& name : scope.confirm) {
    if (std::ranges::count(names, name) == 0)
      return absl::InvalidArgumentError(UnknownName("screened variant", name, names));
  }
  return absl::OkStatus();
}

absl::Status Confirm(const Arguments& arguments) {
  SweepOptions options;
  options.scope = {.confirm = arguments.Texts("--variants"),
                   .confirmation_seeds = arguments.Int("--seeds")};
  options.check = false;  // the screen's checks stand
  ABSL_ASSIGN_OR_RETURN(const StoredPlan screen, LoadPlanToExtend(arguments.Text("DIR"), options));
  options.command = screen.command;
  std::erase(options.scope.confirm, screen.baseline);
  ABSL_RETURN_IF_ERROR(CheckScope(screen, options.scope));
  return LaunchSweep(arguments, std::move(options));
}

const bool kRegistered = RegisterCommand(
    {.name = "confirm",
     .summary = "Test a screen's promising variants again, on fresh seeds.",
     .flags =
         WithSweepFlags({{.name = "DIR",
                          .type = FlagType::kText,
                          .help = "The folder that `run` wrote.",
                          .required = true},
                         {.name = "--variants",
                          .type = FlagType::kList,
                          .help = "The variants to confirm.",
                          .required = true},
                         {.name = "--seeds",
                          .type = FlagType::kInt,
                          .help = "Fresh seeds for each. Choose it before you see their scores.",
                          .fallback = "8",
                          .least = 2}}),
     .examples =
         {"ablate confirm runs/quick --variants swiglu,rope",
          "ablate confirm runs/quick --variants swiglu --seeds 10",
          "ablate confirm runs/study --variants deep -- python train.py {settings} --seed={seed}"},
     .run = Confirm,
     .takes_program = true});

}  // namespace
}  // namespace ablate
