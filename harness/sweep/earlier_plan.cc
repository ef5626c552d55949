#include "harness/sweep/earlier_plan.h"

#include "absl/strings/str_cat.h"
#include "results/store/store.h"

namespace ablate {

absl::StatusOr<StoredPlan> LoadPlanToExtend(const std::string& folder) {
  absl::StatusOr<StoredPlan> plan = ResultStore(folder).LoadPlan();
  if (!absl::IsNotFound(plan.status())) return plan;
  return absl::NotFoundError(
      absl::StrCat(folder, " holds no results; give the folder that `ablate run` wrote"));
}

absl::Status RefuseIfChanged(const Study& study, size_t row, const StoredPlan& plan) {
  const PlanCell& cell = study.rows[row].cell;
  const PlanCell* const earlier = FindSameCell(plan, cell);
  if (earlier != nullptr && earlier->fingerprint == cell.fingerprint) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("the code or the data of ", study.grid.Name(row),
                   " has changed since it was screened; first run: ", plan.command));
}

}  // namespace ablate
