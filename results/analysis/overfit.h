#ifndef RESULTS_ANALYSIS_OVERFIT_H_
#define RESULTS_ANALYSIS_OVERFIT_H_

#include "results/analysis/report.h"

namespace ablate {

// Sets `row.overfit` and adds a note, if the last step was scored and the validation curves end
// well short of their best. docs/method.md gives the rule.
void FlagOverfit(const ReportTable& table, ReportRow& row);

}  // namespace ablate

#endif  // RESULTS_ANALYSIS_OVERFIT_H_
