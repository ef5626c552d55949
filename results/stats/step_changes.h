#ifndef RESULTS_STATS_STEP_CHANGES_H_
#define RESULTS_STATS_STEP_CHANGES_H_

#include <span>
#include <vector>

namespace ablate {

// For each value of a noisy series, the level that the series holds there. The level changes only
// by more than the noise explains and more than the share `margin` of it, and only for two values
// or more, so a lone spike is no step.
std::vector<double> FitLevels(std::span<const double> series, double margin);

}  // namespace ablate

#endif  // RESULTS_STATS_STEP_CHANGES_H_
