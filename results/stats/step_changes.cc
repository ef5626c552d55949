#include "results/stats/step_changes.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <utility>

#include "results/stats/descriptive.h"

namespace ablate {
namespace {

// With fewer gaps between neighbours, a step or two would pass for the noise.
constexpr size_t kMinGaps = 4;
// A gap of this many standard deviations is a step or a spike, and not noise.
constexpr double kOutlyingGap = 3.5;
// The noise to assume, as a share of the level, where neither commits nor repetitions show any.
constexpr double kAssumedNoise = 0.03;
// A place for a step is ruled out if it fits worse than the best by this much, in squared standard
// errors. It is -2 log(1 - sqrt(0.95)), the 95% limit of a change point's likelihood ratio.
constexpr double kRuledOut = 7.35;
// The readings on either side of a step's range must differ by this share of the step. A slow
// drift so gets a range, and no single commit.
constexpr double kMinShareOfStep = 0.6;

// A reading on the scale where its noise adds: the logarithm, if all are positive.
struct Point {
  size_t position = 0;
  double reading = 0;
  double value = 0;
  double variance = 0;
};
using Piece = std::vector<Point>;

// The variance that remains about the two levels that fit best.
double VarianceAboutOneStep(const Piece& points) {
  const auto count = static_cast<double>(points.size());
  double mean = 0;
  for (const Point& point : points) mean += point.value / count;
  double squares = 0;
  double explained = 0;
  double sum = 0;
  for (double before = 1; const Point& point : points) {
    squares += std::pow(point.value - mean, 2);
    sum += point.value - mean;
    if (before < count)
      explained = std::max(explained, sum * sum * count / before / (count - before));
    ++before;
  }
  return (squares - explained) / (count - 2);
}

// Commits differ by more than their repetitions do, since each was timed at another moment. So the
// noise comes from the gaps between neighbours, and from the repetitions only where those are few.
// In a short history one step can pass for a gap like the others, so a fit bounds their estimate.
// Noise goes both ways: gaps beyond the repetitions' that all go one way are stairs.
double NoiseVariance(const Piece& points) {
  std::vector<double> variances;
  variances.reserve(points.size());
  for (const Point& point : points) variances.push_back(point.variance);
  const double within = MedianOf(variances);
  if (points.size() <= kMinGaps) return within > 0 ? within : kAssumedNoise * kAssumedNoise;

  std::vector<double> gaps;
  std::set<bool> directions;
  const double repeatable = kOutlyingGap * std::sqrt(within);
  for (size_t i = 1; i < points.size(); ++i) {
    const double rise = (points[i].value - points[i - 1].value) / std::sqrt(2);
    gaps.push_back(std::abs(rise));
    if (gaps.back() > repeatable) directions.insert(rise > 0);
  }
  double limit = kOutlyingGap * MedianOf(gaps) / 0.674;  // the median of |standard normal|
  if (within > 0 && directions.size() == 1) limit = std::min(limit, repeatable);
  std::erase_if(gaps, [limit](double gap) { return gap > limit; });
  for (double& gap : gaps) gap *= gap;
  return std::max(within, gaps.empty() ? 0 : std::min(MeanOf(gaps), VarianceAboutOneStep(points)));
}

Piece PointsOf(std::span<const Reading> readings) {
  const bool positive = std::ranges::min(readings, {}, &Reading::value).value > 0;
  Piece points;
  points.reserve(readings.size());
  for (const auto& [value, error] : readings) {
    points.push_back({points.size(), value, positive ? std::log(value) : value,
                      std::pow(positive ? error / value : error, 2)});
  }
  const double noise = std::max(NoiseVariance(points), 1e-12);
  for (Point& point : points) point.variance = std::max(point.variance, noise);
  return points;
}

// The pieces that minimise the weighted squared error plus a penalty for each (optimal
// partitioning, Jackson et al. 2005).
std::vector<Piece> Partition(const Piece& points) {
  const double penalty = 6 + 4 * std::log(points.size());
  std::vector<double> cost(points.size() + 1, std::numeric_limits<double>::infinity());
  std::vector<size_t> last_start(points.size() + 1);
  cost[0] = 0;
  for (size_t end = 1; end <= points.size(); ++end) {
    double weight = 0;
    double mean = 0;
    double squares = 0;
    for (size_t start = end; start-- > 0;) {
      const Point& point = points[start];
      const double error = point.value - mean;
      weight += 1 / point.variance;
      mean += error * (1 / point.variance / weight);
      squares += error * (point.value - mean) / point.variance;
      if (cost[start] + squares + penalty > cost[end]) continue;
      cost[end] = cost[start] + squares + penalty;
      last_start[end] = start;
    }
  }
  std::vector<Piece> pieces;
  for (size_t end = points.size(); end > 0; end = last_start[end]) {
    const auto piece = std::span(points).first(end).subspan(last_start[end]);
    pieces.emplace_back(piece.begin(), piece.end());
  }
  std::ranges::reverse(pieces);
  return pieces;
}

double Median(const Piece& piece, double Point::* field) {
  std::vector<double> values;
  values.reserve(piece.size());
  for (const Point& point : piece) values.push_back(point.*field);
  return MedianOf(values);
}

// Whether the two levels differ by more than the margin, and by more than their noise.
bool Differ(const Piece& a, const Piece& b, double margin) {
  const double before = Median(a, &Point::reading);
  const double variance = Median(a, &Point::variance) / static_cast<double>(a.size()) +
                          Median(b, &Point::variance) / static_cast<double>(b.size());
  return std::abs(Median(b, &Point::reading) - before) > margin * std::abs(before) &&
         std::pow(Median(b, &Point::value) - Median(a, &Point::value), 2) > kRuledOut * variance;
}

bool IsSpike(const Piece& before, const Piece& piece, const Piece& after) {
  const double value = piece.front().value;
  return piece.size() == 1 &&
         (value - Median(before, &Point::value)) * (Median(after, &Point::value) - value) < 0;
}

// Joins neighbours that do not differ, and drops spikes.
std::vector<Piece> Levels(std::vector<Piece> pieces, double margin) {
  std::vector<Piece> levels;
  for (Piece& piece : pieces) {
    while (!levels.empty()) {
      if (!Differ(levels.back(), piece, margin)) {
        piece.insert(piece.begin(), levels.back().begin(), levels.back().end());
      } else if (levels.size() < 2 || !IsSpike(levels[levels.size() - 2], levels.back(), piece)) {
        break;
      }
      levels.pop_back();
    }
    levels.push_back(std::move(piece));
  }
  return levels;
}

// How many readings, going outwards from a step, might as well belong to the other side's level.
size_t DoubtfulReadings(const Piece& outwards, double level, double other_level) {
  size_t count = 0;
  double worse_fit = 0;
  for (; count + 1 < outwards.size(); ++count) {
    const Point& point = outwards[count];
    worse_fit += (std::pow(point.value - other_level, 2) - std::pow(point.value - level, 2)) /
                 point.variance;
    if (worse_fit > kRuledOut) break;
  }
  return count;
}

StepChange Locate(Piece before, const Piece& after) {
  std::ranges::reverse(before);
  const double low = Median(before, &Point::value);
  const double high = Median(after, &Point::value);
  size_t back = DoubtfulReadings(before, low, high);
  size_t on = DoubtfulReadings(after, high, low);
  const auto share = [&](const Point& point) { return (point.value - low) / (high - low); };
  while (share(after[on]) - share(before[back]) < kMinShareOfStep) {
    const bool earlier = share(before[back]) > 1 - share(after[on]);
    size_t& reach = earlier ? back : on;
    if (reach + 1 == (earlier ? before : after).size()) break;
    ++reach;
  }
  return {.earliest = before[back].position + 1,
          .at = after.front().position,
          .latest = after[on].position,
          .before = Median(before, &Point::reading),
          .after = Median(after, &Point::reading)};
}

}  // namespace

std::vector<StepChange> FindStepChanges(std::span<const Reading> readings, double margin) {
  if (readings.size() < 2) return {};
  const std::vector<Piece> levels = Levels(Partition(PointsOf(readings)), margin);
  std::vector<StepChange> changes;
  for (size_t i = 1; i < levels.size(); ++i) changes.push_back(Locate(levels[i - 1], levels[i]));
  if (!changes.empty()) changes.back().confirmed = levels.back().size() > 1;
  return changes;
}

}  // namespace ablate
