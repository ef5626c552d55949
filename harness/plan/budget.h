#ifndef HARNESS_PLAN_BUDGET_H_
#define HARNESS_PLAN_BUDGET_H_

#include <string>
#include <vector>

#include "harness/plan/study.h"
#include "results/store/store.h"

namespace ablate {

// The baseline's first candidate sets the budget of every candidate in its table.
const Candidate& BudgetSetter(const Candidate& candidate);

// A time budget is measured on one thread, so that --threads changes no score, and for each pair
// anew, so that adding a variant changes no other's steps. `timed` is `candidate` or its setter.
std::string BudgetTimingId(const Candidate& candidate, const Candidate& timed);

// Gives each candidate the steps that the suite's budget allows it, and with them its run key.
// Returns those that still wait for a timing in `store`.
std::vector<const Candidate*> AssignSteps(Study& study, const ResultStore& store);

}  // namespace ablate

#endif  // HARNESS_PLAN_BUDGET_H_
