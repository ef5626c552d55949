#ifndef RESULTS_ANALYSIS_WITHIN_TABLE_H_
#define RESULTS_ANALYSIS_WITHIN_TABLE_H_

#include <span>
#include <vector>

#include "results/analysis/report.h"

namespace ablate {

// Fills in every statistic of a table whose rows hold their runs.
void AnalyseTable(ReportTable& table);

struct WeightedRow {
  const ReportRow* row;
  double weight;
};

// The weighted sum of the rows' scores, for each seed that they all have. A diverged run counts
// as an infinitely bad score.
std::vector<double> PairedContrast(std::span<const WeightedRow> terms, bool higher_is_better);

// The mean of at least one value, with its interval if there are more.
SideMetric MeanOverSeeds(std::span<const double> values);

}  // namespace ablate

#endif  // RESULTS_ANALYSIS_WITHIN_TABLE_H_
