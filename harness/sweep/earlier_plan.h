#ifndef HARNESS_SWEEP_EARLIER_PLAN_H_
#define HARNESS_SWEEP_EARLIER_PLAN_H_

#include <algorithm>
#include <cstddef>
#include <string>

#include "absl/status/statusor.h"
#include "harness/sweep/study.h"
#include "results/store/plan.h"

// For commands that build on the plan which `run` left in a folder.
namespace ablate {

absl::StatusOr<StoredPlan> LoadPlanToExtend(const std::string& folder);

// Null if there is none.
template <typename Plan>
auto* FindSameCell(Plan& plan, const PlanCell& cell) {
  const auto same = std::ranges::find_if(plan.cells, [&](const PlanCell& other) {
    return other.variant == cell.variant && other.task == cell.task && other.size == cell.size;
  });
  return same == plan.cells.end() ? nullptr : &*same;
}

// FailedPrecondition unless the row would train the very same models on the same data as in `plan`.
absl::Status RefuseIfChanged(const Study& study, size_t row, const StoredPlan& plan);

}  // namespace ablate

#endif  // HARNESS_SWEEP_EARLIER_PLAN_H_
