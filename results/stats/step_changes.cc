#include "results/stats/step_changes.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <ranges>
#include <utility>

#include "results/stats/commit_noise.h"
#include "results/stats/descriptive.h"

namespace ablate {
namespace {

// A place for a step is ruled out if it fits worse than the best by this much, in squared standard
// errors. It is -2 log(1 - sqrt(0.95)), the 95% limit of a change point's likelihood ratio.
constexpr double kRuledOut = 7.35;
// Readings beside a step join its range if a level of their own fits better by this much.
constexpr double kMayBeALevel = 3;

// A reading on the scale where its noise adds: the logarithm, if all are positive.
struct Point : LogReading {
  size_t position = 0;
  double reading = 0;
};
using Piece = std::vector<Point>;

Piece PointsOf(std::span<const CommitValue> readings) {
  const auto [least, most] = std::ranges::minmax(readings, {}, &CommitValue::value);
  const double unit = std::max({-least.value, most.value, std::numeric_limits<double>::min()});
  Piece points;
  std::vector<double> variances;
  for (const auto& [value, error] : readings) {
    variances.push_back(std::pow(std::min(1.0, error / (least.value > 0 ? value : unit)), 2));
    points.push_back({{least.value > 0 ? std::log(value) : value / unit, variances.back()},
                      points.size(),
                      value});
  }
  // A few repetitions may agree by chance.
  const double usual = MedianOf(variances);
  for (Point& point : points) point.variance = std::max(point.variance, usual);
  return points;
}

// The likeliest pieces (optimal partitioning, Jackson et al. 2005). Costs are -2 log probabilities.
std::vector<Piece> Partition(const Piece& points, double change_density) {
  const double penalty = -2 * std::log(change_density) - std::log(2 * std::numbers::pi);
  std::vector<double> cost(points.size() + 1, std::numeric_limits<double>::infinity());
  std::vector<size_t> last_start(points.size() + 1);
  cost[0] = 0;
  for (size_t end = 1; end <= points.size(); ++end) {
    LevelFit fit;
    for (size_t start = end; start-- > 0;) {
      fit.Add(points[start].value, points[start].variance);
      const double total = cost[start] + fit.squares() - std::log(fit.variance_of_mean()) + penalty;
      if (total > cost[end]) continue;
      cost[end] = total;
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

struct Level {
  explicit Level(Piece its_points) : points(std::move(its_points)) {
    std::vector<double> readings;
    for (const Point& point : points) {
      fit.Add(point.value, point.variance);
      readings.push_back(point.reading);
    }
    reading = MedianOf(readings);
  }

  double RiseTo(const Level& other) const { return other.fit.mean() - fit.mean(); }

  // By more than their noise, and than that share of this level.
  bool DiffersFrom(const Level& other, double share) const {
    return std::abs(other.reading - reading) > share * std::abs(reading) &&
           std::pow(RiseTo(other), 2) >
               kRuledOut * (fit.variance_of_mean() + other.fit.variance_of_mean());
  }

  Piece points;
  LevelFit fit;
  double reading = 0;
};

// A lone reading beyond the levels on both its sides. One that is near either of them is rather a
// small change beside a larger one, unless those two levels are alike.
bool IsSpike(const Level& before, const Level& level, const Level& after, double margin) {
  const bool far = before.DiffersFrom(level, margin) && after.DiffersFrom(level, margin);
  return level.points.size() == 1 && before.RiseTo(level) * level.RiseTo(after) < 0 &&
         (far || !before.DiffersFrom(after, margin / 2));
}

// Drops spikes, and joins neighbours that only noise tells apart.
std::vector<Level> Levels(std::vector<Piece> pieces, double margin) {
  std::vector<Level> levels;
  for (Piece& piece : pieces) {
    Level level(std::move(piece));
    while (!levels.empty()) {
      if (!levels.back().DiffersFrom(level, 0)) {
        Piece both = std::move(levels.back().points);
        both.insert(both.end(), level.points.begin(), level.points.end());
        level = Level(std::move(both));
      } else if (levels.size() < 2 || !IsSpike(levels.end()[-2], levels.back(), level, margin)) {
        break;
      }
      levels.pop_back();
    }
    levels.push_back(std::move(level));
  }
  return levels;
}

// How many readings, going outwards from a step, may not belong to their level: they fit the level
// that lies `rise` away nearly as well, or they suggest a second step of over the margin.
size_t DoubtfulReadings(const Piece& outwards, double level, double rise, double margin) {
  size_t count = 0;
  LevelFit fit;
  for (size_t taken = 1; taken < outwards.size(); ++taken) {
    const Point& point = outwards[taken - 1];
    fit.Add((point.value - level) * (rise > 0 ? 1 : -1), point.variance);
    const auto better_fit = [&](double other) {
      return (std::pow(fit.mean(), 2) - std::pow(fit.mean() - other, 2)) / fit.variance_of_mean();
    };
    if (better_fit(std::abs(rise)) > -kRuledOut ||
        better_fit(std::max(margin, fit.mean())) > kMayBeALevel)
      count = taken;
  }
  return count;
}

StepChange Locate(const Level& before, const Level& after, double margin) {
  const Piece backwards(before.points.rbegin(), before.points.rend());
  const double rise = before.RiseTo(after);
  const size_t back = DoubtfulReadings(backwards, before.fit.mean(), rise, margin);
  const size_t on = DoubtfulReadings(after.points, after.fit.mean(), -rise, margin);
  return {.earliest = backwards[back].position + 1,
          .at = after.points.front().position,
          .latest = after.points[on].position,
          .before = before.reading,
          .after = after.reading};
}

// Whether one straight line fits the readings of both levels clearly better than the levels do.
bool IsSlope(const Level& before, const Level& after) {
  LevelFit values;
  LevelFit places;
  LevelFit sums;
  for (const Level* level : {&before, &after}) {
    for (const Point& point : level->points) {
      values.Add(point.value, point.variance);
      places.Add(static_cast<double>(point.position), point.variance);
      sums.Add(point.value + static_cast<double>(point.position), point.variance);
    }
  }
  const double products = (sums.squares() - values.squares() - places.squares()) / 2;
  return values.squares() - products * products / places.squares() + kMayBeALevel <
         before.fit.squares() + after.fit.squares();
}

// Between two steps, small changes may add up. Each stretch that goes one way by over the margin,
// with no turn that large inside it, is one change.
void AddDrifts(std::span<const Level> levels, double margin, std::vector<StepChange>& changes) {
  for (size_t settled = 0, to = 1; to < levels.size(); ++to) {
    const auto distance = [&](size_t i) { return std::abs(levels[i].RiseTo(levels[to])); };
    const size_t from =
        std::ranges::max(std::views::iota(settled, to) | std::views::reverse, {}, distance);
    if (!levels[from].DiffersFrom(levels[to], margin)) continue;
    const double rise = levels[from].RiseTo(levels[to]);
    while (to + 1 < levels.size() && rise * levels[to].RiseTo(levels[to + 1]) > 0) ++to;
    StepChange& change = changes.emplace_back(Locate(levels[from], levels[to], margin));
    if (IsSlope(levels[from], levels[from + 1]))
      change.earliest = levels[from].points.front().position + 1;
    if (IsSlope(levels[to - 1], levels[to])) change.latest = levels[to].points.back().position;
    settled = to;
  }
}

}  // namespace

std::vector<StepChange> FindStepChanges(std::span<const CommitValue> readings, double margin) {
  if (readings.size() < 2) return {};
  Piece points = PointsOf(readings);
  const CommitNoise noise =
      EstimateCommitNoise(std::vector<LogReading>(points.begin(), points.end()));
  for (Point& point : points) point.variance += noise.variance;
  const std::vector<Level> levels = Levels(Partition(points, noise.change_density), margin);

  std::vector<StepChange> changes;
  size_t last_step = 0;
  for (size_t i = 1; i < levels.size(); ++i) {
    if (!levels[i - 1].DiffersFrom(levels[i], margin) || IsSlope(levels[i - 1], levels[i]))
      continue;
    AddDrifts(std::span(levels).first(i).subspan(std::exchange(last_step, i)), margin, changes);
    changes.push_back(Locate(levels[i - 1], levels[i], margin));
  }
  AddDrifts(std::span(levels).subspan(last_step), margin, changes);
  for (StepChange& change : changes) change.confirmed = change.at + 1 < readings.size();
  return changes;
}

}  // namespace ablate
