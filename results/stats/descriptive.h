#ifndef RESULTS_STATS_DESCRIPTIVE_H_
#define RESULTS_STATS_DESCRIPTIVE_H_

#include <optional>
#include <span>
#include <vector>

namespace ablate {

// These need at least one value.
double MeanOf(std::span<const double> values);
double MedianOf(std::span<const double> values);

// With n - 1 in the denominator; needs at least two values.
double SampleSd(std::span<const double> values);

// Of the least-squares line; `x` needs two different values.
double SlopeOf(std::span<const double> x, std::span<const double> y);

// From 1 for the smallest. Ties share the mean of their ranks.
std::vector<double> RanksOf(std::span<const double> values);

// Spearman's rho, or nothing if either side is constant.
std::optional<double> RankCorrelation(std::span<const double> x, std::span<const double> y);

}  // namespace ablate

#endif  // RESULTS_STATS_DESCRIPTIVE_H_
