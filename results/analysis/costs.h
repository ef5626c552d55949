#ifndef RESULTS_ANALYSIS_COSTS_H_
#define RESULTS_ANALYSIS_COSTS_H_

#include <span>
#include <vector>

#include "results/analysis/report.h"

namespace ablate {

// Of a row that was timed: the logarithm of its step time, with the noise of its repetitions.
TEstimate LogStepTime(const ReportRow& row);

// For each point, whether it is faster, by more than the noise, than every point with a lower loss,
// and not slower than any with the same.
std::vector<bool> ParetoFront(std::span<const TEstimate> log_times, std::span<const double> losses);

CostFlags FlagCosts(const ReportRow& baseline, const ReportRow& row);

}  // namespace ablate

#endif  // RESULTS_ANALYSIS_COSTS_H_
