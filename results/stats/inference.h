#ifndef RESULTS_STATS_INFERENCE_H_
#define RESULTS_STATS_INFERENCE_H_

#include <cstdint>
#include <span>
#include <vector>

namespace ablate {

// The error rate that every family of tests is held to.
inline constexpr double kAlpha = 0.05;

struct ConfidenceInterval {
  double low = 0;
  double high = 0;

  ConfidenceInterval ClampedTo(ConfidenceInterval range) const;
};

// An estimate whose error, in units of its standard error, follows Student's t.
struct TEstimate {
  double value = 0;
  double standard_error = 0;
  double degrees = 1;

  ConfidenceInterval Interval(double error_rate) const;
  ConfidenceInterval Interval95() const { return Interval(kAlpha); }

  // One-sided p-values against "the truth is `bound`". With no standard error they are 0 or 1.
  double PAbove(double bound) const;
  double PBelow(double bound) const;
  double PTwoSided() const;  // against zero
};

// Each sample needs at least two values.
TEstimate EstimateMean(std::span<const double> values);
// The mean of `b` minus that of `a`, with no assumption of equal variances.
TEstimate EstimateWelch(std::span<const double> a, std::span<const double> b);
// The same from two independent estimates.
TEstimate EstimateDifference(const TEstimate& a, const TEstimate& b);
// Drops the lowest and highest fifth, so outliers cost little (Tukey and McLaughlin 1963).
TEstimate EstimateTrimmedMean(std::span<const double> values);

// The 95% interval of Spearman's `rho` over `count` pairs, at least four (Bonett and Wright 2000).
ConfidenceInterval RankCorrelationInterval(double rho, int64_t count);

// The exact two-sided p-value of so uneven a split of fair coin tosses.
double SignTest(int64_t positive, int64_t negative);

// The two-sided p-value of the Wilcoxon-Mann-Whitney test on two samples of one size. Up to 30
// values each it is exact, ties included; beyond that it is the normal approximation.
double RankSumTest(std::span<const double> a, std::span<const double> b);

// Holm's adjusted p-values, in the order given. They hold under any dependence between the tests.
std::vector<double> HolmAdjust(std::span<const double> p_values);

// The chance that a one-sided t-test at level `alpha` on `count` values rejects, when the truth
// lies `effect` standard deviations beyond the bound.
double TTestPower(double effect, int64_t count, double alpha);

}  // namespace ablate

#endif  // RESULTS_STATS_INFERENCE_H_
