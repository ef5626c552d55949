#ifndef RESULTS_ANALYSIS_CAUSES_H_
#define RESULTS_ANALYSIS_CAUSES_H_

#include "results/analysis/report.h"

namespace ablate {

// Adds a note for each way in which the row's traces differ plainly from the baseline's, or one for
// what explains them all. docs/probes.md lists the rules.
void NoteCauses(const ReportTable& table, const ReportRow& baseline, ReportRow& row);

}  // namespace ablate

#endif  // RESULTS_ANALYSIS_CAUSES_H_
