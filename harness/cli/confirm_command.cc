#include <algorithm>
#include <iostream>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "harness/cli/command.h"
#include "harness/cli/sweep_flags.h"
#include "harness/sweep/earlier_plan.h"
#include "harness/sweep/request.h"

namespace ablate {
namespace {

constexpr int64_t kMostSeeds = 1000;

// A test is sound only if its number of seeds was fixed beforehand.
absl::Status CheckSeedCount(const StoredPlan& screen, const Confirmation& confirmation) {
  if (confirmation.seeds > kMostSeeds) {
    return absl::InvalidArgumentError(absl::StrCat("--seeds must be at most ", kMostSeeds));
  }
  for (const PlanCell& cell : screen.cells) {
    const int64_t earlier = std::ssize(cell.confirmation);
    if (earlier == 0 || earlier == confirmation.seeds ||
        std::ranges::count(confirmation.variants, cell.variant) == 0)
      continue;
    std::cerr
        << "warning: " << cell.variant << " was already confirmed on " << earlier
        << " seeds, which stay. Adding seeds until a verdict appears gives too many false ones.\n";
    break;
  }
  return absl::OkStatus();
}

absl::Status Confirm(const Arguments& arguments) {
  SweepRequest request{.out = arguments.Text("DIR"),
                       .confirmation = {arguments.Texts("--variants"), arguments.Int("--seeds")},
                       .check = false};  // the screen's checks stand
  ABSL_ASSIGN_OR_RETURN(const StoredPlan screen, LoadPlanToExtend(request.out));
  std::erase(request.confirmation.variants, screen.baseline);
  if (request.confirmation.variants.empty()) {
    return absl::InvalidArgumentError("--variants must name a variant other than the baseline");
  }
  ABSL_RETURN_IF_ERROR(CheckSeedCount(screen, request.confirmation));
  ABSL_ASSIGN_OR_RETURN(request.suite, SnapshotFromJson(screen.request));
  return LaunchSweep(arguments, std::move(request));
}

const bool kRegistered =
    RegisterCommand({.name = "confirm",
                     .summary = "Test a screen's promising variants again, on fresh seeds.",
                     .flags = WithSweepFlags(
                         {{.name = "DIR",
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
                     .examples = {"ablate confirm runs/quick --variants swiglu,rope",
                                  "ablate confirm runs/quick --variants swiglu --seeds 10"},
                     .run = Confirm});

}  // namespace
}  // namespace ablate
