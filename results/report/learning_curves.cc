// Validation curves: of a table's rows as means over seeds, and of one row's seeds.

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "results/report/sections.h"

namespace ablate {
namespace {

using LearningCurve = std::vector<CurvePoint>;

constexpr size_t kMaxPoints = 50;

struct Progress {
  std::string_view name;
  double (*of)(const CurvePoint&);
  std::string_view caption;
};

constexpr auto kAxes = std::to_array<Progress>(
    {{"step", [](const CurvePoint& point) { return static_cast<double>(point.step); },
      "Means over seeds."},
     {"FLOPs", [](const CurvePoint& point) { return point.flops; }, "Means over seeds."},
     {"seconds", [](const CurvePoint& point) { return point.seconds; },
      "As trained, beside other runs."}});

LearningCurve Measured(LearningCurve curve) {
  std::erase_if(curve,
                [](const CurvePoint& point) { return !std::isfinite(point.validation_loss); });
  return curve;
}

// Empty unless the seeds were measured at the same steps.
LearningCurve MeanCurve(const ReportRow& row) {
  LearningCurve mean;
  double count = 0;
  for (const RunResult& run : row.runs) {
    const LearningCurve curve = Measured(run.curve);
    if (count++ == 0) mean = curve;
    if (!std::ranges::equal(curve, mean, {}, &CurvePoint::step, &CurvePoint::step)) return {};
    for (size_t i = 0; i < curve.size(); ++i) {
      for (const auto field :
           {&CurvePoint::flops, &CurvePoint::seconds, &CurvePoint::validation_loss}) {
        mean[i].*field += (curve[i].*field - mean[i].*field) / count;
      }
    }
  }
  return mean;
}

void AddSeries(chart::Series series, const LearningCurve& curve, const Progress& axis,
               chart::Plot& plot) {
  if (curve.empty() || !(axis.of(curve.back()) > 0)) return;
  const size_t kept = std::min(curve.size(), kMaxPoints);
  for (size_t i = 1; i <= kept; ++i) {
    const CurvePoint& point = curve[i * curve.size() / kept - 1];
    if (std::isfinite(axis.of(point)))
      series.points.push_back({axis.of(point), point.validation_loss});
  }
  plot.series.push_back(std::move(series));
}

void AddSeeds(const ReportRow& row, const Progress& axis, chart::Plot& plot) {
  for (const RunResult& run : row.runs) {
    AddSeries({row.variant, absl::StrCat("seed ", run.seed), chart::Stroke::kThinLine},
              Measured(run.curve), axis, plot);
  }
}

void AddMean(const ReportRow& row, const Progress& axis, chart::Plot& plot) {
  const LearningCurve mean = MeanCurve(row);
  if (mean.empty()) AddSeeds(row, axis, plot);
  AddSeries({row.variant}, mean, axis, plot);
}

chart::Plot EmptyPlot(const ReportTable& table, const Progress& axis) {
  return {.x = {.name = std::string(axis.name)},
          .y = {.name = table.task.trainer.curve_is_loss ? "validation loss" : table.task.metric},
          .baseline = table.Baseline() != nullptr ? table.Baseline()->variant : ""};
}

// The first values are far from the rest, and would leave no room for the differences.
void ZoomOnTheEnd(chart::Plot& plot) {
  std::vector<double> late;
  for (const chart::Series& series : plot.series) {
    const std::span<const chart::Point> points = series.points;
    for (const chart::Point& point : points.subspan(points.size() / 5)) late.push_back(point.y);
  }
  std::ranges::sort(late);
  plot.y.range = {late.front(), late.back()};
}

}  // namespace

void AddLearningCurves(const ReportTable& table, std::vector<Chart>& charts) {
  for (const Progress& axis : kAxes) {
    chart::Plot plot = EmptyPlot(table, axis);
    for (const ReportRow* row : table.Ranked()) AddMean(*row, axis, plot);
    if (plot.series.empty()) continue;
    ZoomOnTheEnd(plot);
    charts.push_back({absl::StrCat("Learning curves by ", axis.name), std::string(axis.caption),
                      "curves", std::move(plot)});
  }
}

void AddSeedCurves(const ReportTable& table, const ReportRow& row, std::vector<Chart>& charts) {
  chart::Plot plot = EmptyPlot(table, kAxes.front());
  AddSeeds(row, kAxes.front(), plot);
  if (plot.series.empty()) return;
  if (!row.is_baseline && table.Baseline() != nullptr)
    AddMean(*table.Baseline(), kAxes.front(), plot);
  ZoomOnTheEnd(plot);
  if (row.overfit) plot.rules = {{true, static_cast<double>(row.overfit->step), "best step"}};
  charts.push_back({absl::StrCat("Each seed of ", row.variant),
                    row.is_baseline ? "" : "Beside the baseline's mean.", "curves",
                    std::move(plot)});
}

}  // namespace ablate
