#include "results/stats/inference.h"

#include <algorithm>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/non_central_t.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/binomial.hpp>
#include <cmath>
#include <numbers>
#include <numeric>

#include "results/stats/descriptive.h"

namespace ablate {
namespace {

namespace policies = boost::math::policies;

// Computes in double and never throws.
using Policy = policies::policy<
    policies::promote_double<false>, policies::domain_error<policies::ignore_error>,
    policies::overflow_error<policies::ignore_error>, policies::pole_error<policies::ignore_error>,
    policies::rounding_error<policies::ignore_error>,
    policies::evaluation_error<policies::ignore_error>>;
using StudentsT = boost::math::students_t_distribution<double, Policy>;

double UpperQuantile(double degrees, double tail) {
  return quantile(complement(StudentsT(degrees), tail));
}

double UpperTail(double excess, double standard_error, double degrees) {
  if (standard_error == 0) return excess > 0 ? 0 : 1;
  const double tail = cdf(complement(StudentsT(degrees), excess / standard_error));
  return std::isnan(tail) ? 1 : tail;  // after an overflow there is no evidence
}

}  // namespace

ConfidenceInterval ConfidenceInterval::ClampedTo(ConfidenceInterval range) const {
  return {std::clamp(low, range.low, range.high), std::clamp(high, range.low, range.high)};
}

ConfidenceInterval TEstimate::Interval(double error_rate) const {
  const double reach = UpperQuantile(degrees, error_rate / 2) * standard_error;
  return {value - reach, value + reach};
}

double TEstimate::PAbove(double bound) const {
  return UpperTail(value - bound, standard_error, degrees);
}

double TEstimate::PBelow(double bound) const {
  return UpperTail(bound - value, standard_error, degrees);
}

double TEstimate::PTwoSided() const {
  return std::min(1.0, 2 * UpperTail(std::abs(value), standard_error, degrees));
}

TEstimate EstimateMean(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  return {MeanOf(values), SampleSd(values) / std::sqrt(count), count - 1};
}

TEstimate EstimateWelch(std::span<const double> a, std::span<const double> b) {
  return EstimateDifference(EstimateMean(a), EstimateMean(b));
}

TEstimate EstimateDifference(const TEstimate& a, const TEstimate& b) {
  const double error = std::hypot(a.standard_error, b.standard_error);
  if (error == 0) return {b.value - a.value, 0, a.degrees + b.degrees};
  const double degrees = 1 / (std::pow(a.standard_error / error, 4) / a.degrees +
                              std::pow(b.standard_error / error, 4) / b.degrees);
  return {b.value - a.value, error, degrees};
}

TEstimate EstimateTrimmedMean(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  const size_t cut = sorted.size() / 5;
  const std::span<const double> kept = std::span(sorted).subspan(cut, sorted.size() - 2 * cut);
  std::vector<double> winsorized = sorted;
  for (double& value : winsorized) value = std::clamp(value, kept.front(), kept.back());

  const auto n = static_cast<double>(sorted.size());
  const auto h = static_cast<double>(kept.size());
  return {MeanOf(kept), SampleSd(winsorized) * std::sqrt((n - 1) / (h * (h - 1))), h - 1};
}

ConfidenceInterval RankCorrelationInterval(double rho, int64_t count) {
  constexpr double kNormal975 = 1.959963984540054;
  const auto n = static_cast<double>(count);
  const double reach = kNormal975 * std::sqrt((1 + rho * rho / 2) / (n - 3));
  // A perfect order may be luck, so it counts as half a swap from perfect.
  const double most = 1 - 6 / (n * (n * n - 1));
  const double z = std::atanh(std::clamp(rho, -most, most));
  return {std::min(rho, std::tanh(z - reach)), std::max(rho, std::tanh(z + reach))};
}

double SignTest(int64_t positive, int64_t negative) {
  if (positive == negative) return 1;
  const boost::math::binomial_distribution<double, Policy> tosses(
      static_cast<double>(positive + negative));
  return std::min(1.0, 2 * cdf(tosses, static_cast<double>(std::min(positive, negative))));
}

double RankSumTest(std::span<const double> a, std::span<const double> b) {
  constexpr size_t kMaxExact = 30;
  std::vector<double> all(a.begin(), a.end());
  all.insert(all.end(), b.begin(), b.end());
  const std::vector<double> ranks = RanksOf(all);
  const size_t n = a.size();
  const double expected = static_cast<double>(n * (2 * n + 1)) / 2;
  const double excess = std::abs(std::accumulate(ranks.begin(), ranks.begin() + n, 0.0) - expected);
  if (excess == 0) return 1;
  if (n > kMaxExact) {
    const double sd = SampleSd(ranks) * std::sqrt(static_cast<double>(n) / 2);
    return std::erfc(excess / sd / std::numbers::sqrt2);
  }
  // ways[k][s]: choices of k ranks whose doubled sum, a whole number, is s.
  const auto lower_sum = static_cast<size_t>(2 * (expected - excess));
  std::vector<std::vector<double>> ways(n + 1, std::vector<double>(lower_sum + 1));
  ways[0][0] = 1;
  for (const double rank : ranks) {
    const auto doubled = static_cast<size_t>(2 * rank);
    for (size_t k = n; k > 0; --k) {
      for (size_t sum = doubled; sum <= lower_sum; ++sum)
        ways[k][sum] += ways[k - 1][sum - doubled];
    }
  }
  // The samples have one size, so the two tails are equal.
  return 2 * std::accumulate(ways[n].begin(), ways[n].end(), 0.0) /
         boost::math::binomial_coefficient<double>(2 * n, n);
}

std::vector<double> HolmAdjust(std::span<const double> p_values) {
  std::vector<size_t> order(p_values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return p_values[i]; });

  std::vector<double> adjusted(p_values.size());
  auto remaining = static_cast<double>(p_values.size());
  double highest = 0;
  for (const size_t i : order) {
    highest = std::max(highest, std::min(1.0, remaining-- * p_values[i]));
    adjusted[i] = highest;
  }
  return adjusted;
}

double TTestPower(double effect, int64_t count, double alpha) {
  const auto degrees = static_cast<double>(count - 1);
  const double critical = UpperQuantile(degrees, alpha);
  const double shift = effect * std::sqrt(degrees + 1);
  if (shift > 5 * critical + 10) return 1;  // to within 1e-6, and the series is slow out there
  return cdf(complement(boost::math::non_central_t_distribution<double, Policy>(degrees, shift),
                        critical));
}

}  // namespace ablate
