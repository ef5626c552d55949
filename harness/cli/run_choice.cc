#include "harness/cli/run_choice.h"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/names.h"
#include "harness/cli/progress.h"
#include "harness/sweep/plan_file.h"

namespace ablate {
namespace {

absl::StatusOr<std::string> Chosen(const Arguments& arguments, std::string_view noun,
                                   const StoredPlan& plan, std::string PlanRow::* name,
                                   const std::string& usual = "") {
  std::set<std::string> names;
  for (const PlanRow& row : plan.rows) names.insert(row.*name);
  const std::string flag = absl::StrCat("--", noun);
  if (!arguments.Has(flag)) {
    if (names.size() == 1) return *names.begin();
    if (!usual.empty()) return usual;
    return absl::InvalidArgumentError(
        absl::StrCat("choose one of ", absl::StrJoin(names, ", "), " with ", flag));
  }
  if (names.contains(arguments.Text(flag))) return arguments.Text(flag);
  if (names.contains("")) return absl::InvalidArgumentError("the suite lists no `sizes`");
  return absl::InvalidArgumentError(
      UnknownName(noun, arguments.Text(flag), std::vector(names.begin(), names.end())));
}

}  // namespace

absl::StatusOr<RunChoice> ChooseRun(const Arguments& arguments, bool text) {
  RunChoice choice = {.folder = arguments.Text("DIR")};
  SweepOptions unused;
  ABSL_ASSIGN_OR_RETURN(const StoredPlan plan, LoadPlanToExtend(choice.folder, unused));
  const auto on_text = std::ranges::find_if(
      plan.tasks, [](const PlanTask& task) { return task.training_tokens.has_value(); });
  ABSL_ASSIGN_OR_RETURN(choice.variants.emplace_back(),
                        Chosen(arguments, "variant", plan, &PlanRow::variant));
  ABSL_ASSIGN_OR_RETURN(choice.tasks.emplace_back(),
                        Chosen(arguments, "task", plan, &PlanRow::task,
                               text && on_text != plan.tasks.end() ? on_text->name : ""));
  ABSL_ASSIGN_OR_RETURN(choice.sizes.emplace_back(),
                        Chosen(arguments, "size", plan, &PlanRow::size,
                               text && !plan.sizes.empty() ? plan.sizes.back() : ""));
  for (const PlanRow& row : plan.rows) {
    if (row.variant == choice.variants[0] && row.task == choice.tasks[0] &&
        row.size == choice.sizes[0] && !row.reason.empty()) {
      return absl::FailedPreconditionError(absl::StrCat(row.variant, " has no runs: ", row.reason));
    }
  }
  if (arguments.Has("--seed")) choice.seed = arguments.Int("--seed");
  return choice;
}

absl::Status VisitOneRun(const RunChoice& choice,
                         absl::FunctionRef<absl::Status(const StoredRun&)> visit) {
  bool found = false;
  Progress progress;
  ABSL_RETURN_IF_ERROR(VisitStoredRuns(choice, progress, [&](const StoredRun& run) {
    found = true;
    return visit(run);
  }));
  if (found) return absl::OkStatus();
  return absl::NotFoundError(absl::StrCat(choice.folder, " holds no such run that ended well"));
}

}  // namespace ablate
