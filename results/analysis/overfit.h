#ifndef RESULTS_ANALYSIS_OVERFIT_H_
#define RESULTS_ANALYSIS_OVERFIT_H_

#include "results/analysis/report.h"

namespace ablate {

// Sets `row.overfit` and adds a note, if the last step was scored and the validation curves end
// well short of their best. docs/method.md gives the rule.
void FlagOverfit(const ReportTable& table, ReportRow& row);

// A note that withholds the row's verdict, if it or the baseline overfits and their best steps tell
// another story than their last. The table's margin must be known.
std::optional<Note> ObjectToOverfit(const ReportTable& table, const ReportRow& row);

}  // namespace ablate

#endif  // RESULTS_ANALYSIS_OVERFIT_H_
