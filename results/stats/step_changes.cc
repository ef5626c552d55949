#include "results/stats/step_changes.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "results/stats/descriptive.h"

namespace ablate {
namespace {

constexpr size_t kShortestLevel = 2;

std::vector<double> WithoutSpikes(std::span<const double> series) {
  std::vector<double> medians;
  medians.reserve(series.size());
  for (size_t i = 0; i < series.size(); ++i) {
    medians.push_back(MedianOf(series.subspan(std::clamp<size_t>(i, 1, series.size() - 2) - 1, 3)));
  }
  return medians;
}

// From the median gap between neighbours, which a few steps barely move.
double NoiseSd(std::span<const double> series) {
  std::vector<double> gaps;
  for (size_t i = 1; i < series.size(); ++i) gaps.push_back(std::abs(series[i] - series[i - 1]));
  return MedianOf(gaps) / 0.954;  // the median of |x - y| for standard normals
}

// The bounds, from 0 to the size, that minimise the squared error plus `penalty` for each piece
// (optimal partitioning, Jackson et al. 2005).
std::vector<size_t> Partition(std::span<const double> series, double penalty) {
  std::vector<double> cost(series.size() + 1, std::numeric_limits<double>::infinity());
  std::vector<size_t> last_start(series.size() + 1);
  cost[0] = 0;
  for (size_t end = kShortestLevel; end <= series.size(); ++end) {
    double mean = 0;
    double squares = 0;
    for (size_t count = 1; count <= end; ++count) {
      const size_t start = end - count;
      const double error = series[start] - mean;
      mean += error / static_cast<double>(count);
      squares += error * (series[start] - mean);
      if (count < kShortestLevel || cost[start] + squares + penalty > cost[end]) continue;
      cost[end] = cost[start] + squares + penalty;
      last_start[end] = start;
    }
  }
  std::vector<size_t> bounds = {series.size()};
  while (bounds.back() > 0) bounds.push_back(last_start[bounds.back()]);
  std::ranges::reverse(bounds);
  return bounds;
}

}  // namespace

std::vector<double> FitLevels(std::span<const double> series, double margin) {
  if (series.empty()) return {};
  std::vector<size_t> bounds = {0, series.size()};
  if (series.size() >= 2 * kShortestLevel) {
    bounds = Partition(WithoutSpikes(series),
                       5 * std::pow(NoiseSd(series), 2) * std::log(series.size()));
  }
  const auto level = [&](size_t piece) {
    return MedianOf(series.subspan(bounds[piece], bounds[piece + 1] - bounds[piece]));
  };
  for (size_t piece = 1; piece + 1 < bounds.size();) {
    if (std::abs(level(piece) - level(piece - 1)) > margin * std::abs(level(piece - 1))) {
      ++piece;
    } else {
      bounds.erase(bounds.begin() + static_cast<std::ptrdiff_t>(piece));
      piece = std::max<size_t>(1, piece - 1);
    }
  }
  std::vector<double> levels;
  for (size_t piece = 0; piece + 1 < bounds.size(); ++piece) {
    levels.resize(bounds[piece + 1], level(piece));
  }
  return levels;
}

}  // namespace ablate
