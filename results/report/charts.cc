// The data of each chart. results/document/charts.js draws them.

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "results/analysis/within_table.h"
#include "results/document/wording.h"
#include "results/report/sections.h"
#include "results/stats/descriptive.h"

namespace ablate {
namespace {

constexpr size_t kMostCurvePoints = 50;

// Five digits are more than a chart can show, and make the page a third of the size.
Json Rounded(double value) {
  if (value == 0 || !std::isfinite(value)) return value;
  const double exponent = 4 - std::floor(std::log10(std::abs(value)));
  const double scale = std::pow(10, std::abs(exponent));
  return exponent >= 0 ? std::round(value * scale) / scale : std::round(value / scale) * scale;
}

std::string MetricAxis(const ReportTable& table, std::string_view prefix) {
  return absl::StrCat(prefix, table.task.metric, " (",
                      table.task.higher_is_better ? "higher" : "lower", " is better)");
}

// Charts with no rows are left out.
void Add(std::string title, std::string kind, Json data, Json::Array rows,
         std::vector<Chart>& charts) {
  if (rows.empty()) return;
  data.Set("rows", std::move(rows));
  charts.push_back({std::move(title), std::move(kind), std::move(data)});
}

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
    const std::array<WeightedRow, 2> terms = {{{row, 1}, {&baseline, -1}}};
    Json seeds;
    for (const double d : PairedContrast(terms, table.rule.higher_is_better))
      seeds.Append(Rounded(d));
    point.Set("seeds", seeds);
    rows.push_back(std::move(point));
  }
  Add(absl::StrCat("Difference from ", baseline.variant,
                   ": each seed, the mean and its 95% interval. The band is the margin."),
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
      const size_t kept = std::min(curve.size(), kMostCurvePoints);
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
  Add("Learning curves, one for each seed. Seconds are as trained, beside other runs.", "curves",
      Json::Object{{"baseline", baseline.variant}}, std::move(rows), charts);
}

void AddTradeoff(const ReportTable& table, const ReportRow& baseline, std::vector<Chart>& charts) {
  Json::Array rows;
  for (const ReportRow* row : table.Ranked()) {
    if (!row->mean || !row->step_ms) continue;
    rows.emplace_back(Json::Object{{"variant", row->variant},
                                   {"verdict", row->judgement ? VerdictOf(*row) : "baseline"},
                                   {"time", Rounded(*row->step_ms)},
                                   {"score", Rounded(*row->mean)},
                                   {"front", row->on_pareto_front}});
  }
  if (!baseline.finished()) return;
  Add("Quality against speed. Up and left is better; the line is the Pareto front.", "tradeoff",
      Json::Object{{"x", "ms per step"},
                   {"y", MetricAxis(table, "")},
                   {"reverse", !table.task.higher_is_better},
                   {"baseline", baseline.variant}},
      std::move(rows), charts);
}

// For each x, the values to average.
using Points = std::map<double, std::vector<double>>;

Json::Array LineRows(const ReportTable& table,
                     const std::function<Points(const ReportRow&)>& points_of) {
  Json::Array rows;
  for (const ReportRow* row : table.Ranked()) {
    Json xs;
    Json ys;
    for (const auto& [x, values] : points_of(*row)) {
      if (!std::isfinite(MeanOf(values))) continue;
      xs.Append(x);
      ys.Append(Rounded(MeanOf(values)));
    }
    if (xs.is_null()) continue;
    rows.emplace_back(Json::Object{{"variant", row->variant}, {"x", xs}, {"y", ys}});
  }
  return rows;
}

Points PointsByLength(const ReportRow& row) {
  Points points;
  if (!row.mean) return points;
  for (const RunResult& run : row.runs) {
    for (const auto& [length, score] : run.scores.by_length) {
      if (length > 0) points[static_cast<double>(length)].push_back(score);
    }
  }
  return points;
}

Points PointsByRate(const ReportRow& row) {
  Points points;
  for (const RunResult& run : row.tuning.runs) {
    if (run.score && run.learning_rate > 0) points[run.learning_rate].push_back(*run.score);
  }
  return points;
}

// A row's metrics named NAME@X, by NAME.
std::map<std::string, Points> MetricCurves(const ReportRow& row) {
  std::map<std::string, Points> curves;
  for (const auto& [name, metric] : row.side_metrics) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(name, '@');
    if (double x = 0; absl::SimpleAtod(parts.second, &x) && std::isfinite(x)) {
      curves[parts.first][x].push_back(metric.mean);
    }
  }
  return curves;
}

void AddLines(const ReportTable& table, const ReportRow& baseline, std::vector<Chart>& charts) {
  const auto axes = [&](std::string_view x, const std::string& y, bool log) -> Json {
    return Json::Object{{"x", x}, {"y", y}, {"log", log}, {"baseline", baseline.variant}};
  };
  Json by_length = axes("length", MetricAxis(table, ""), true);
  if (table.task.training_length > 0) by_length.Set("mark", table.task.training_length);
  by_length.Set("floor", table.task.floor);
  by_length.Set("mark_label", "longest in training");
  Add("Score against length, as the mean over seeds.", "lines", by_length,
      LineRows(table, PointsByLength), charts);
  Add("Sensitivity to the learning rate. A rate that diverged has no point.", "lines",
      axes("learning rate", MetricAxis(table, "validation "), true), LineRows(table, PointsByRate),
      charts);
  for (const auto& [name, points] : MetricCurves(baseline)) {
    const bool wide =
        points.begin()->first > 0 && points.rbegin()->first > 20 * points.begin()->first;
    Add(absl::StrCat(name, "@x, as the mean over seeds."), "lines", axes("x", name, wide),
        LineRows(table, [&](const ReportRow& row) { return MetricCurves(row)[name]; }), charts);
  }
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
    AddLines(table, *baseline, charts);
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
                                     {"time", Rounded(*variant.relative_time)},
                                     {"score", Rounded(variant.mean_rank)},
                                     {"front", variant.on_pareto_front}});
  }
  std::vector<Chart> charts;
  Add("Difference from the baseline on each task. Bold is settled as better or worse.", "heatmap",
      Json(), std::move(heat), charts);
  Add("Mean rank against speed. Up and left is better; the line is the Pareto front.", "tradeoff",
      Json::Object{{"x", "step time over the baseline's"},
                   {"y", "mean rank"},
                   {"reverse", true},
                   {"baseline", report.baseline}},
      std::move(points), charts);
  return charts;
}

}  // namespace ablate
