#include "harness/plan/budget.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "absl/strings/str_cat.h"
#include "harness/plan/ids.h"

namespace ablate {
namespace {

std::optional<double> StoredMs(const Candidate& candidate, const Candidate& timed,
                               const ResultStore& store) {
  std::vector<StepTiming> timings = store.LoadTimings(BudgetTimingId(candidate, timed));
  if (timings.empty()) return std::nullopt;
  std::vector<double>& times = timings.front().step_ms;
  std::ranges::sort(times);
  return times[times.size() / 2];
}

// How many of the candidate's steps cost as much as one of its setter's.
std::optional<double> StepRatio(const Candidate& candidate, Budget budget,
                                const ResultStore& store) {
  const Candidate& setter = BudgetSetter(candidate);
  if (budget == Budget::kFlops)
    return setter.summary.flops_per_step / candidate.summary.flops_per_step;
  if (TimingId(candidate, 1) == TimingId(setter, 1)) return 1;
  const std::optional<double> setter_ms = StoredMs(candidate, setter, store);
  const std::optional<double> own_ms = StoredMs(candidate, candidate, store);
  if (!setter_ms || !own_ms) return std::nullopt;
  return *setter_ms / *own_ms;
}

}  // namespace

const Candidate& BudgetSetter(const Candidate& candidate) {
  return candidate.row->baseline->first();
}

std::string BudgetTimingId(const Candidate& candidate, const Candidate& timed) {
  const Candidate& setter = BudgetSetter(candidate);
  return absl::StrCat("budget-", HashId(TimingId(setter, 1) + TimingId(candidate, 1)),
                      &timed == &setter ? "-baseline" : "-variant");
}

std::vector<const Candidate*> AssignSteps(Study& study, const ResultStore& store) {
  std::vector<const Candidate*> untimed;
  for (Row& row : study.rows) {
    for (Candidate& candidate : row.candidates) {
      const Candidate& setter = BudgetSetter(candidate);
      const bool stated =
          study.suite.budget == Budget::kSteps &&
          (candidate.config->tokens_per_parameter == 0 || setter.summary.flops_per_step > 0);
      if (stated || &candidate == &setter || !row.trainable()) {
        candidate.steps = candidate.StatedSteps();
      } else if (setter.summary.flops_per_step == 0) {
        row.status = PlanStatus::kNotApplicable;
        row.reason = "the baseline, which sets the budget, cannot be built for this task";
      } else if (const std::optional<double> ratio =
                     StepRatio(candidate, study.suite.budget, store)) {
        candidate.steps =
            std::max<int64_t>(1, std::llround(static_cast<double>(setter.steps) * *ratio));
      } else {
        untimed.push_back(&candidate);
      }
      if (candidate.steps > 0 || stated) candidate.run_key = RunKey(candidate, candidate.steps);
    }
  }
  return untimed;
}

}  // namespace ablate
