#ifndef RESULTS_ANALYSIS_TUNING_SUMMARY_H_
#define RESULTS_ANALYSIS_TUNING_SUMMARY_H_

#include "results/analysis/report.h"

namespace ablate {

// Fills in `row.tuning` from its runs. The table's margin and the row's spread must be known.
void SummariseTuning(const ReportTable& table, const ReportRow& baseline, ReportRow& row);

}  // namespace ablate

#endif  // RESULTS_ANALYSIS_TUNING_SUMMARY_H_
