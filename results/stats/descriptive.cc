#include "results/stats/descriptive.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "absl/log/check.h"

namespace ablate {
namespace {

double Covariance(std::span<const double> x, std::span<const double> y) {
  CHECK(x.size() == y.size() && x.size() >= 2);
  const double mean_x = MeanOf(x);
  const double mean_y = MeanOf(y);
  double sum = 0;
  for (size_t i = 0; i < x.size(); ++i) sum += (x[i] - mean_x) * (y[i] - mean_y);
  return sum / static_cast<double>(x.size() - 1);
}

}  // namespace

double MeanOf(std::span<const double> values) {
  CHECK(!values.empty());
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double MedianOf(std::span<const double> values) {
  CHECK(!values.empty());
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  return std::midpoint(sorted[(sorted.size() - 1) / 2], sorted[sorted.size() / 2]);
}

double SampleSd(std::span<const double> values) {
  CHECK(values.size() >= 2);
  const double mean = MeanOf(values);
  double norm = 0;
  for (const double value : values) norm = std::hypot(norm, value - mean);  // cannot overflow
  return norm / std::sqrt(static_cast<double>(values.size() - 1));
}

double SlopeOf(std::span<const double> x, std::span<const double> y) {
  const double mean = MeanOf(x);
  double products = 0;
  double squares = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    products += (x[i] - mean) * y[i];
    squares += (x[i] - mean) * (x[i] - mean);
  }
  return products / squares;
}

std::vector<double> RanksOf(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  std::vector<double> ranks;
  ranks.reserve(values.size());
  for (const double value : values) {
    const auto [first, last] = std::ranges::equal_range(sorted, value);
    ranks.push_back(static_cast<double>((first - sorted.begin()) + (last - sorted.begin()) + 1) /
                    2);
  }
  return ranks;
}

std::optional<double> RankCorrelation(std::span<const double> x, std::span<const double> y) {
  if (x.size() < 2) return std::nullopt;
  const std::vector<double> rank_x = RanksOf(x);
  const std::vector<double> rank_y = RanksOf(y);
  const double spread = std::sqrt(Covariance(rank_x, rank_x) * Covariance(rank_y, rank_y));
  if (spread == 0) return std::nullopt;
  return Covariance(rank_x, rank_y) / spread;
}

}  // namespace ablate
