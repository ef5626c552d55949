#include "results/stats/inference.h"

#include <algorithm>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/non_central_t.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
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

ConfidenceInterval TEstimate::Interval95() const {
  const double reach = UpperQuantile(degrees, kAlpha / 2) * standard_error;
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
  const TEstimate first = EstimateMean(a);
  const TEstimate second = EstimateMean(b);
  const double error = std::hypot(first.standard_error, second.standard_error);
  if (error == 0) return {second.value - first.value, 0, first.degrees + second.degrees};
  const double degrees = 1 / (std::pow(first.standard_error / error, 4) / first.degrees +
                              std::pow(second.standard_error / error, 4) / second.degrees);
  return {second.value - first.value, error, degrees};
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
