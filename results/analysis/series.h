#ifndef RESULTS_ANALYSIS_SERIES_H_
#define RESULTS_ANALYSIS_SERIES_H_

#include <string>
#include <vector>

#include "results/analysis/report.h"

namespace ablate {

// The tables of tasks that differ in one number, at one size.
struct Series {
  std::string title;
  std::string key;
  std::vector<const ReportTable*> tables;  // at least two
};

std::vector<Series> SeriesOf(const Report& report);

// For each series, variant, and metric whose name ends in "examples_needed".
std::vector<Scaling> FitScalings(const Report& report);

}  // namespace ablate

#endif  // RESULTS_ANALYSIS_SERIES_H_
