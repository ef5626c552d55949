#include "results/stats/scaling_curve.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "results/stats/descriptive.h"

namespace ablate {
namespace {

constexpr size_t kMinPoints = 3;
constexpr double kMinRange = 3;          // of compute, from the first point to the last
constexpr double kMaxExtrapolation = 3;  // beyond either of them
constexpr double kMaxMisfit = 0.05;      // as a share of the fall in loss

// Below 0 the curve is no power law, but noise can bend a nearly straight one that way.
constexpr double kMinExponent = -0.5;
constexpr double kMaxExponent = 3;

double Progress(double exponent, double x) {
  return exponent == 0 ? x : -std::expm1(-exponent * x) / exponent;
}

absl::Status Unsupported(std::string_view why) { return absl::FailedPreconditionError(why); }

// The means over the seeds of `runs` but one, of log compute and of loss.
Spending MeanWithout(const SpendingBySeed& runs, std::optional<int64_t> left_out) {
  const auto count = static_cast<double>(runs.size() - (left_out ? runs.count(*left_out) : 0));
  Spending mean;
  for (const auto& [seed, run] : runs) {
    if (seed == left_out) continue;
    mean.compute += std::log(run.compute) / count;
    mean.loss += run.loss / count;
  }
  return mean;
}

std::vector<double> Losses(const SpendingBySeed& runs) {
  std::vector<double> losses;
  losses.reserve(runs.size());
  for (const auto& [seed, run] : runs) losses.push_back(run.loss);
  return losses;
}

}  // namespace

// Least squares: a line for each exponent, on a grid that closes in on the best.
ScalingCurve::Law ScalingCurve::Law::Through(std::vector<double> x, std::vector<double> loss) {
  constexpr int kGridSteps = 14;
  constexpr int kRefinements = 8;
  Law best = {.squares = std::numeric_limits<double>::infinity()};
  std::vector<double> progress(x.size());
  double low = kMinExponent;
  double high = kMaxExponent;
  for (int round = 0; round < kRefinements; ++round) {
    const double step = (high - low) / kGridSteps;
    for (int i = 0; i <= kGridSteps; ++i) {
      Law law = {.exponent = low + i * step};
      std::ranges::transform(x, progress.begin(),
                             [&](double at) { return Progress(law.exponent, at); });
      law.slope = -SlopeOf(progress, loss);
      law.level = MeanOf(loss) + law.slope * MeanOf(progress);
      for (size_t j = 0; j < x.size(); ++j) {
        law.squares += std::pow(law.level - law.slope * progress[j] - loss[j], 2);
      }
      if (law.squares < best.squares) best = law;
    }
    low = std::max(kMinExponent, best.exponent - step);
    high = std::min(kMaxExponent, best.exponent + step);
  }
  best.x = std::move(x);
  best.loss = std::move(loss);
  return best;
}

std::optional<double> ScalingCurve::Law::Reach(size_t from, double change) const {
  const double progress = Progress(exponent, x[from]) - change / slope;
  if (slope <= 0 || exponent * progress >= 1) return std::nullopt;
  return (exponent == 0 ? progress : -std::log1p(-exponent * progress) / exponent) - x[from];
}

ScalingCurve::Law ScalingCurve::Without(std::optional<int64_t> seed) const {
  const double origin = MeanWithout(points_.front(), std::nullopt).compute;
  std::vector<double> x;
  std::vector<double> loss;
  for (const SpendingBySeed& point : points_) {
    const Spending mean = MeanWithout(point, seed);
    x.push_back(mean.compute - origin);
    loss.push_back(mean.loss);
  }
  return Law::Through(std::move(x), std::move(loss));
}

absl::StatusOr<ScalingCurve> ScalingCurve::Fit(std::vector<SpendingBySeed> points) {
  if (points.size() < kMinPoints) {
    return Unsupported("the baseline has scores at fewer than three amounts of compute");
  }
  if (std::ranges::min(points, {}, &SpendingBySeed::size).size() < 2) {
    return Unsupported("the baseline needs at least two seeds");
  }
  ScalingCurve curve;
  curve.points_ = std::move(points);
  const Law& law = curve.law_ = curve.Without(std::nullopt);
  if (law.x.empty() || !(law.x.back() >= std::log(kMinRange))) {
    return Unsupported(
        absl::StrCat("the baseline's compute spans less than a factor of ", kMinRange));
  }
  const std::vector<double> first = Losses(curve.points_.front());
  const TEstimate fall = EstimateWelch(Losses(curve.points_.back()), first);
  if (law.slope <= 0 || fall.PAbove(0) > kAlpha) {
    return Unsupported("more compute does not clearly improve the baseline");
  }
  const auto count = static_cast<double>(law.x.size());
  double noise = 0;
  for (const SpendingBySeed& point : curve.points_) {
    noise += std::pow(EstimateMean(Losses(point)).standard_error, 2) / count;
    for (const auto& [seed, run] : point) {
      if (!curve.without_seed_.contains(seed)) curve.without_seed_[seed] = curve.Without(seed);
    }
  }
  curve.misfit_ = std::max(0.0, law.squares / std::max(1.0, count - kMinPoints) - noise);
  if (curve.misfit_ > std::pow(kMaxMisfit * fall.value, 2) + 4 * noise) {
    return Unsupported("the baseline's scores follow no power law of its compute");
  }
  for (size_t i = 0; i < law.x.size() && curve.misfit_ > 0; ++i) {
    std::vector<double> loss = law.loss;
    loss[i] += std::sqrt(curve.misfit_);
    curve.nudged_.push_back(Law::Through(law.x, std::move(loss)));
  }
  return curve;
}

double ScalingCurve::MisfitVariance(size_t beside, double change) const {
  double variance = 0;
  for (const Law& nudged : nudged_) {
    const double reach = nudged.Reach(beside, change).value_or(HUGE_VAL);
    variance += std::pow(reach - *law_.Reach(beside, change), 2);
  }
  return variance;
}

// The jackknife over seeds, each of which leaves the curve and the variant together.
absl::StatusOr<TEstimate> ScalingCurve::LogWorth(size_t beside,
                                                 const SpendingBySeed& variant) const {
  SpendingBySeed paired;  // ratios of compute and differences of loss
  for (const auto& [seed, run] : variant) {
    const auto base = points_[beside].find(seed);
    if (base == points_[beside].end()) continue;
    paired[seed] = {run.compute / base->second.compute, run.loss - base->second.loss};
  }
  if (paired.size() < 2) return Unsupported("it shares fewer than two seeds with the baseline");
  const Spending mean = MeanWithout(paired, std::nullopt);
  const std::optional<double> reach = law_.Reach(beside, mean.loss);
  const double limit = std::log(kMaxExtrapolation);
  if (!reach || std::abs(law_.x[beside] + *reach - law_.x.back() / 2) > law_.x.back() / 2 + limit) {
    return Unsupported(absl::StrCat("its score lies too far ", mean.loss < 0 ? "beyond" : "before",
                                    " the measured part of the baseline's curve"));
  }
  std::vector<double> others;
  for (const auto& [seed, law] : without_seed_) {
    const Spending rest = MeanWithout(paired, seed);
    const std::optional<double> other = law.Reach(beside, rest.loss);
    if (!other) return Unsupported("the seeds disagree on the baseline's curve");
    others.push_back(*other - rest.compute);
  }
  const auto count = static_cast<double>(others.size());
  const double variance = std::pow(SampleSd(others) * (count - 1), 2) / count;
  const size_t seeds =
      std::min(paired.size(), std::ranges::min(points_, {}, &SpendingBySeed::size).size());
  return TEstimate{*reach - mean.compute, std::sqrt(variance + MisfitVariance(beside, mean.loss)),
                   static_cast<double>(seeds - 1)};
}

}  // namespace ablate
