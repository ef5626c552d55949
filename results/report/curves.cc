// Scores against a number: a length, a learning rate, a probe's axis, or the key of a series.

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "results/analysis/series.h"
#include "results/analysis/within_table.h"
#include "results/document/columns.h"
#include "results/document/wording.h"
#include "results/report/chart_data.h"
#include "results/report/sections.h"

namespace ablate {
namespace {

using Curve = std::map<double, SideMetric>;  // by x
using CurveOf = std::function<Curve(const ReportRow&)>;

// Whether the values are positive, and their last step is twice their first or more.
bool GrowsByFactors(const std::set<double>& xs) {
  return *xs.begin() > 0 &&
         *xs.rbegin() - *std::next(xs.rbegin()) >= 2 * (*std::next(xs.begin()) - *xs.begin());
}

// One line for each of the table's rows.
void AddLines(Chart chart, const ReportTable& table, const CurveOf& curve_of,
              std::vector<Chart>& charts) {
  auto& plot = std::get<chart::Plot>(chart.content);
  std::set<double> xs;
  std::set<double> ys;
  for (const ReportRow* row : table.Ranked()) {
    chart::Series series = {.subject = row->variant, .stroke = chart::Stroke::kLineAndDots};
    for (const auto& [x, metric] : curve_of(*row)) {
      if (!std::isfinite(metric.mean)) continue;
      xs.insert(x);
      ys.insert(metric.mean);
      chart::Point& point = series.points.emplace_back(chart::Point{x, metric.mean});
      if (const auto& interval = metric.mean_interval)
        point.interval = {interval->low, interval->high};
    }
    if (!series.points.empty()) plot.series.push_back(std::move(series));
  }
  if (xs.size() < 2) return;
  plot.x.logarithmic = GrowsByFactors(xs);
  plot.y.logarithmic = *ys.begin() >= 1 && *ys.rbegin() >= 4 * *ys.begin();
  if (table.Baseline() != nullptr) plot.baseline = table.Baseline()->variant;
  charts.push_back(std::move(chart));
}

Chart LinesOf(const std::string& y, const std::string& x) {
  return {absl::StrCat(y, " against ", x), "", "lines", chart::Plot{{.name = x}, {.name = y}}};
}

Curve ByLength(const std::string& metric, const ReportRow& row) {
  Curve curve;
  for (const auto& [length, values] : row.ScoresByLength()) {
    if (row.mean && length > 0) curve[static_cast<double>(length)] = MeanOverSeeds(metric, values);
  }
  return curve;
}

// On the first tuning seed, which every rate has.
Curve ByRate(const ReportRow& row) {
  Curve curve;
  for (const RunResult& run : row.tuning.runs) {
    if (run.score && run.learning_rate > 0 && run.seed == 0 && run.tuned == row.tuned)
      curve[run.learning_rate] = {.mean = *run.score};
  }
  return curve;
}

// Sorts by what follows the first word, which puts kernel_X beside trained_X.
struct CurveName {
  std::string subject, name, axis;
  auto operator<=>(const CurveName&) const = default;
};

std::map<CurveName, std::map<const ReportRow*, Curve>> MetricCurves(const ReportTable& table) {
  std::map<CurveName, std::map<const ReportRow*, Curve>> curves;
  for (const ReportRow& row : table.rows) {
    for (const auto& [text, metric] : row.side_metrics) {
      const auto [name, place] = std::pair<std::string, std::string>(absl::StrSplit(text, '@'));
      const size_t equals = place.find('=');
      if (double x = 0; absl::SimpleAtod(place.substr(equals + 1), &x) && std::isfinite(x)) {
        const std::string axis = equals == std::string::npos ? "x" : place.substr(0, equals);
        curves[{name.substr(name.find('_') + 1), name, axis}][&row][x] = metric;
      }
    }
  }
  return curves;
}

// Each variant's means, and then its differences from the baseline.
DocumentTable CurveTable(const ReportTable& table, const std::string& axis,
                         const std::map<const ReportRow*, Curve>& curves) {
  std::set<double> xs;
  for (const auto& [row, curve] : curves) {
    for (const auto& [x, point] : curve) xs.insert(x);
  }
  DocumentTable out = {{{"variant", false}}};
  for (const double x : xs) out.columns.push_back({absl::StrCat(axis, " ", x)});
  for (const bool differences : {false, true}) {
    for (const ReportRow* row : table.Ranked()) {
      if (!curves.contains(row) || (differences && row->is_baseline)) continue;
      const Curve& curve = curves.at(row);
      auto& cells = out.rows.emplace_back(
          1, TableCell{.text = row->variant + (differences ? ", difference" : ""),
                       .subject = row->variant});
      for (const double x : xs) {
        cells.push_back(curve.contains(x) ? (differences ? DeltaCell : MeanCell)(curve.at(x))
                                          : TableCell());
      }
    }
  }
  return out;
}

Curve AlongSeries(const Series& series, const std::string& variant, const std::string& metric) {
  Curve curve;
  for (const ReportTable* table : series.tables) {
    const auto row = std::ranges::find(table->rows, variant, &ReportRow::variant);
    if (row == table->rows.end() || !row->mean) continue;
    if (metric == table->task.metric) {
      std::vector<double> scores;
      scores.reserve(row->runs.size());
      for (const RunResult& run : row->runs) scores.push_back(run.score.value_or(0));
      curve[table->task.series.value] = MeanOverSeeds(metric, scores);
    } else if (row->side_metrics.contains(metric)) {
      curve[table->task.series.value] = row->side_metrics.at(metric);
    }
  }
  return curve;
}

DocumentTable ScalingTable(const Report& report, const Series& series) {
  using Row = const Scaling&;
  std::vector<Scaling> scalings = report.scalings;
  std::erase_if(scalings, [&](Row scaling) { return scaling.series != series.title; });
  return Tabulate<Scaling>(
      scalings,
      {SubjectColumn("variant", &Scaling::variant),
       TextColumn("metric", &Scaling::metric),
       {{"exponent [95%]"},
        [](Row scaling) {
          return EstimateCell(DifferenceText(scaling.exponent, scaling.interval, 2),
                              scaling.exponent, scaling.interval);
        }},
       {{"fitted at " + series.key}, [](Row scaling) {
          return TableCell{scaling.fitted.empty() ? "none" : absl::StrJoin(scaling.fitted, ", ")};
        }}});
}

}  // namespace

void AddLineCharts(const ReportTable& table, std::vector<Chart>& charts) {
  chart::Plot by_length = {{.name = "length"}, MetricAxis(table)};
  if (table.task.floor) by_length.rules.push_back({false, *table.task.floor, "floor"});
  if (table.task.training_length > 0) {
    by_length.rules.push_back(
        {true, static_cast<double>(table.task.training_length), "longest in training"});
  }
  AddLines({"Score against length", "Means over seeds, with 95% intervals.", "lines", by_length},
           table, std::bind_front(ByLength, table.task.metric), charts);
  AddLines({"Sensitivity to the learning rate", "A rate that diverged has no point.", "lines",
            chart::Plot{{.name = "learning rate"}, MetricAxis(table, "validation ")}},
           table, ByRate, charts);
}

void AddLengthChart(const ReportTable& table, const ReportRow& row, std::vector<Chart>& charts) {
  if (row.ScoresByLength().empty()) return;
  const char* axis = table.task.training_tokens ? "position" : "length";
  AddLines(
      {absl::StrCat("Score by ", axis), "Means over seeds, with 95% intervals.", "lines",
       chart::Plot{{.name = axis}, MetricAxis(table)}},
      table,
      [&](const ReportRow& one) {
        return &one == &row || one.is_baseline ? ByLength(table.task.metric, one) : Curve();
      },
      charts);
}

std::vector<DocumentSection> CurveSections(const ReportTable& table) {
  std::vector<DocumentSection> sections = {
      {.title = table.Title() + ": curves",
       .minor = true,
       .paragraphs = {"Means over seeds with their 95% intervals. The tables that follow add the "
                      "paired differences from the baseline, with no correction."}}};
  for (const auto& [curve, by_row] : MetricCurves(table)) {
    AddLines(
        LinesOf(curve.name, curve.axis), table,
        [&](const ReportRow& row) { return by_row.contains(&row) ? by_row.at(&row) : Curve(); },
        sections.front().charts);
    sections.push_back({.title = absl::StrCat(table.Title(), ": ", curve.name),
                        .minor = true,
                        .table = CurveTable(table, curve.axis, by_row)});
  }
  return sections;
}

std::vector<DocumentSection> SeriesSections(const Report& report) {
  std::vector<DocumentSection> sections;
  for (const Series& series : SeriesOf(report)) {
    const ReportTable& first = *series.tables.front();
    DocumentSection section = {.title = absl::StrCat(series.title, " against ", series.key),
                               .table = ScalingTable(report, series)};
    if (!section.table.rows.empty()) {
      section.paragraphs = {
          absl::StrCat("The examples needed grow as this power of the ", series.key,
                       ". It is fitted where every seed crosses the bar within the sizes tried.")};
    }
    std::vector<std::string> metrics = ScalarMetrics(first);
    metrics.insert(metrics.begin(), first.task.metric);
    for (const std::string& metric : metrics) {
      AddLines(
          LinesOf(metric, series.key), first,
          [&](const ReportRow& row) { return AlongSeries(series, row.variant, metric); },
          section.charts);
    }
    sections.push_back(std::move(section));
  }
  return sections;
}

}  // namespace ablate
