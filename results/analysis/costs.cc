#include "results/analysis/costs.h"

#include <cmath>

namespace ablate {
namespace {

constexpr double kTimingErrorRate = 0.01;

bool IsSurelyFaster(const TEstimate& a, const TEstimate& b) {
  return EstimateDifference(a, b).PAbove(0) < kTimingErrorRate / 2;
}

std::optional<double> RatioIfFar(double cost, double baseline_cost) {
  if (cost <= 0 || baseline_cost <= 0) return std::nullopt;
  if (std::abs(cost / baseline_cost - 1) <= kCostTolerance) return std::nullopt;
  return cost / baseline_cost;
}

}  // namespace

TEstimate LogStepTime(const ReportRow& row) {
  std::vector<double> logs;
  logs.reserve(row.step_ms_repetitions.size());
  for (const double ms : row.step_ms_repetitions) logs.push_back(std::log(ms));
  TEstimate estimate = logs.size() > 1 ? EstimateTrimmedMean(logs) : TEstimate();
  estimate.value = std::log(*row.step_ms);
  return estimate;
}

std::vector<bool> ParetoFront(std::span<const TEstimate> log_times,
                              std::span<const double> losses) {
  std::vector<bool> front(losses.size(), true);
  for (size_t i = 0; i < losses.size(); ++i) {
    for (size_t other = 0; other < losses.size() && front[i]; ++other) {
      if (losses[other] < losses[i]) front[i] = IsSurelyFaster(log_times[i], log_times[other]);
      if (losses[other] == losses[i]) front[i] = !IsSurelyFaster(log_times[other], log_times[i]);
    }
  }
  return front;
}

CostFlags FlagCosts(const ReportRow& baseline, const ReportRow& row) {
  const auto steps = static_cast<double>(row.steps);
  const auto baseline_steps = static_cast<double>(baseline.steps);
  CostFlags flags = {
      RatioIfFar(static_cast<double>(row.parameters), static_cast<double>(baseline.parameters)),
      RatioIfFar(row.flops_per_step * steps, baseline.flops_per_step * baseline_steps),
      RatioIfFar(row.step_ms.value_or(0) * steps, baseline.step_ms.value_or(0) * baseline_steps)};
  if (!flags.time) return flags;
  TEstimate ours = LogStepTime(row);
  ours.value += std::log(steps / baseline_steps);
  const TEstimate theirs = LogStepTime(baseline);
  if (!IsSurelyFaster(ours, theirs) && !IsSurelyFaster(theirs, ours)) flags.time.reset();
  return flags;
}

}  // namespace ablate
