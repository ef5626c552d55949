#ifndef RESULTS_ANALYSIS_WITHIN_TABLE_H_
#define RESULTS_ANALYSIS_WITHIN_TABLE_H_

#include <span>
#include <string_view>

#include "results/analysis/report.h"

namespace ablate {

// Fills in every statistic of a table whose rows hold their runs.
void AnalyseTable(ReportTable& table);

// The mean of at least one value of `metric`, with its interval if there are more.
SideMetric MeanOverSeeds(std::string_view metric, std::span<const double> values);

}  // namespace ablate

#endif  // RESULTS_ANALYSIS_WITHIN_TABLE_H_
