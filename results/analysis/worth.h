#ifndef RESULTS_ANALYSIS_WORTH_H_
#define RESULTS_ANALYSIS_WORTH_H_

#include "results/analysis/report.h"

namespace ablate {

// Gives each scored variant its worth, or the reason that it has none. The baseline's curve runs
// through the task's sizes, through a series over the length of training, or along its own runs.
void AddWorth(Report& report);

}  // namespace ablate

#endif  // RESULTS_ANALYSIS_WORTH_H_
