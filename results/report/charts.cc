// The data of each chart. results/document/charts.js draws them.

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "results/document/wording.h"
#include "results/report/chart_data.h"
#include "results/report/sections.h"

namespace ablate {
namespace {

constexpr size_t kMaxCurvePoints = 50;

void AddForest(const ReportTable& table, const ReportRow& baseline, std::vector<Chart>& charts) {
  Json::Array rows;
  for (const ReportRow* row : table.Ranked()) {
    if (!row->judgement || !row->judgement->delta) continue;
    Json point = Json::Object{{"variant", row->variant},
                              {"verdict", VerdictOf(*row)},
                              {"delta", Rounded(*row->judgement->delta)}};
    if (const std::optional<ConfidenceInterval>& interval = row->judgement->interval) {
      point.Set("low", Rounded(interval->low));
      point.Set("high", Rounded(interval->high));
    }
    const std::array<WeightedScores, 2> terms = {{{&row->scores, 1}, {&baseline.scores, -1}}};
    Json seeds;
    for (const double d : Compare(terms).Differences()) seeds.Append(Rounded(d));
    point.Set("seeds", seeds);
    rows.push_back(std::move(point));
  }
  AddChart(
      absl::StrCat("Difference from ", baseline.variant,
                   ": each seed, the mean and its corrected 95% interval. The band is the margin."),
      "forest",
      Json::Object{{"axis", MetricAxis(table, "difference in ")}, {"margin", table.rule.margin}},
      std::move(rows), charts);
}

void AddCurves(const ReportTable& table, const ReportRow& baseline, std::vector<Chart>& charts) {
  Json::Array rows;
  for (const ReportRow* row : table.Ranked()) {
    for (const RunResult& run : row->runs) {
      std::vector<CurvePoint> curve = run.curve;
      std::erase_if(curve, [](const CurvePoint& p) { return !std::isfinite(p.validation_loss); });
      if (curve.empty()) continue;
      const size_t kept = std::min(curve.size(), kMaxCurvePoints);
      const auto column = [&](auto member) {
        Json::Array values;
        for (size_t i = 1; i <= kept; ++i) {
          const auto& point = curve[i * curve.size() / kept - 1];
          values.push_back(Rounded(static_cast<double>(point.*member)));
        }
        return values;
      };
      rows.emplace_back(Json::Object{{"variant", row->variant},
                                     {"seed", run.seed},
                                     {"step", column(&CurvePoint::step)},
                                     {"flops", column(&CurvePoint::flops)},
                                     {"seconds", column(&CurvePoint::seconds)},
                                     {"loss", column(&CurvePoint::validation_loss)}});
    }
  }
  AddChart("Learning curves, one for each seed. Seconds are as trained, beside other runs.",
           "curves",
           Json::Object{{"baseline", baseline.variant},
                        {"y", table.task.external ? table.task.metric : "held-out loss"}},
           std::move(rows), charts);
}

void AddTradeoff(const ReportTable& table, const ReportRow& baseline, std::vector<Chart>& charts) {
  Json::Array rows;
  for (const ReportRow* row : table.Ranked()) {
    if (!row->mean || !row->step_ms) continue;
    rows.emplace_back(Json::Object{{"variant", row->variant},
                                   {"verdict", row->judgement ? VerdictOf(*row) : "baseline"},
                                   {"x", Rounded(*row->step_ms)},
                                   {"y", Rounded(*row->mean)},
                                   {"front", row->on_pareto_front}});
  }
  if (!baseline.finished()) return;
  AddChart("Quality against speed. Up and left is better; the line is the Pareto front.", "scatter",
           Json::Object{{"x", "ms per step"},
                        {"y", MetricAxis(table, "")},
                        {"reverse", !table.task.higher_is_better},
                        {"baseline", baseline.variant}},
           std::move(rows), charts);
}

Json HeatCell(const ReportTable& table, const ReportRow& row) {
  const std::optional<double> delta = row.judgement ? row.judgement->delta : std::nullopt;
  const bool measured = delta && table.rule.margin > 0;
  return Json::Object{
      {"variant", row.variant},
      {"task", table.Title()},
      {"gain", measured ? Rounded(table.Gain(*delta) / table.rule.margin) : Json(0)},
      {"text", delta ? FormatSigned(*delta, DecimalsOf(table))
                     : std::string(row.mean ? "" : RowStatusName(row.status))},
      {"verdict", VerdictOf(row)}};
}

}  // namespace

std::vector<Chart> ChartsOf(const ReportTable& table) {
  std::vector<Chart> charts;
  if (const ReportRow* baseline = table.Baseline()) {
    AddForest(table, *baseline, charts);
    AddCurves(table, *baseline, charts);
    AddTradeoff(table, *baseline, charts);
    AddLineCharts(table, charts);
  }
  return charts;
}

std::vector<Chart> ChartsAcrossTasks(const Report& report) {
  std::multimap<std::string_view, Json> cells;
  for (const ReportTable& table : report.tables) {
    for (const ReportRow& row : table.rows) {
      if (!row.is_baseline) cells.emplace(row.variant, HeatCell(table, row));
    }
  }
  Json::Array heat;
  Json::Array points;
  for (const VariantSummary& variant : report.summary) {
    const auto [first, last] = cells.equal_range(variant.variant);
    for (auto cell = first; cell != last; ++cell) heat.push_back(std::move(cell->second));
    if (!variant.relative_time) continue;
    points.emplace_back(Json::Object{{"variant", variant.variant},
                                     {"x", Rounded(*variant.relative_time)},
                                     {"y", Rounded(variant.mean_rank)},
                                     {"front", variant.on_pareto_front}});
  }
  std::vector<Chart> charts;
  AddChart("Difference from the baseline on each task. Bold is settled as better or worse.",
           "heatmap", Json(), std::move(heat), charts);
  AddChart("Mean rank against speed. Up and left is better; the line is the Pareto front.",
           "scatter",
           Json::Object{{"x", "step time over the baseline's"},
                        {"y", "mean rank"},
                        {"reverse", true},
                        {"baseline", report.baseline}},
           std::move(points), charts);
  return charts;
}

}  // namespace ablate
