// A table's differences as a forest, and quality against speed.

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "results/document/charts/draw.h"
#include "results/document/wording.h"
#include "results/report/chart_data.h"
#include "results/report/exports.h"
#include "results/report/outcome.h"
#include "results/report/sections.h"

namespace ablate {
namespace {

constexpr std::string_view kParetoCaption = "Up and left is better. The line is the Pareto front.";

chart::Forest::Row ForestRow(const RowOutcome& outcome) {
  const ReportRow& row = *outcome.row;
  chart::Forest::Row drawn = {.subject = row.variant,
                              .tone = outcome.tone(),
                              .value = row.is_baseline && row.mean ? 0 : outcome.delta(),
                              .text = {outcome.Word(), outcome.Symbol()},
                              .tip = outcome.Tip()};
  if (!outcome.delta()) return drawn;
  drawn.text.clear();
  for (const std::string& number : {outcome.Difference(), outcome.Delta()}) {
    for (const std::string& verdict : {outcome.Word(), outcome.Symbol()})
      drawn.text.push_back(absl::StrCat(number, " ", verdict));
  }
  if (const auto& interval = row.judgement->interval)
    drawn.interval = {interval->low, interval->high};
  const std::array<WeightedScores, 2> terms = {
      {{&row.scores, 1}, {&outcome.table->Baseline()->scores, -1}}};
  drawn.samples = Compare(terms).Differences();
  return drawn;
}

Chart ForestChart(const ReportTable& table, bool confirmation) {
  chart::Forest forest = {.axis = absl::StrCat("difference in ", table.task.metric, " (",
                                               MetricAxis(table).remark, ")"),
                          .margin = table.rule.margin};
  for (const ReportRow* row : table.Ranked())
    forest.rows.push_back(ForestRow({&table, row, confirmation}));
  return {absl::StrCat("Differences on ", table.Title(), confirmation ? ", with fresh seeds" : ""),
          "Each seed, the mean and its corrected 95% interval. The band is the margin.", "forest",
          std::move(forest)};
}

// Draws the front as steps through its dots, whose names get room first.
void AddFront(const std::set<std::string>& front, chart::Plot& plot) {
  const auto rest = std::ranges::stable_partition(
      plot.dots, [&](const chart::Dot& dot) { return front.contains(dot.subject); });
  std::map<double, double> corners;
  for (const chart::Dot& dot : std::span(plot.dots.begin(), rest.begin())) corners[dot.x] = dot.y;
  for (const auto& [x, y] : corners) {
    if (!plot.guide.empty()) plot.guide.push_back({x, plot.guide.back().y});
    plot.guide.push_back({x, y});
  }
}

// Where one disaster would flatten the rest, plots differences on a scale that shrinks large ones.
void CompressAroundBaseline(const ReportTable& table, chart::Plot& plot) {
  const auto [low, high] = std::ranges::minmax(plot.dots, {}, &chart::Dot::y);
  const std::optional<double> base = table.Baseline()->mean;
  if (!base || table.rule.margin <= 0 || high.y - low.y <= 20 * table.rule.margin) return;
  for (chart::Dot& dot : plot.dots) dot.y -= *base;
  plot.y.name = absl::StrCat(plot.y.name, " minus the baseline's");
  plot.y.remark = "logarithmic away from zero";
  plot.y.linear_within = 2 * table.rule.margin;
}

void AddTradeoff(const ReportTable& table, std::vector<Chart>& charts) {
  chart::Plot plot = {
      .x = {.name = "ms per step"}, .y = MetricAxis(table), .baseline = table.Baseline()->variant};
  plot.y.reversed = !table.task.higher_is_better;
  std::set<std::string> front;
  for (const ReportRow* row : table.Ranked()) {
    if (!row->mean || !row->step_ms) continue;
    AddDot({&table, row}, *row->step_ms, "ms per step: " + FormatPrefixed(*row->step_ms), plot);
    if (row->on_pareto_front) front.insert(row->variant);
  }
  if (plot.dots.size() < 2) return;
  CompressAroundBaseline(table, plot);
  AddFront(front, plot);
  charts.push_back(
      {"Quality against speed", std::string(kParetoCaption), "scatter", std::move(plot)});
}

}  // namespace

std::vector<Chart> ChartsOf(const ReportTable& table, bool confirmation) {
  std::vector<Chart> charts;
  if (table.Baseline() == nullptr) return charts;
  if (table.rows.size() > 1) charts.push_back(ForestChart(table, confirmation));
  AddTradeoff(table, charts);
  AddLearningCurves(table, charts);
  AddLineCharts(table, charts);
  return charts;
}

std::vector<Chart> ChartsAcrossTasks(const Report& report) {
  chart::Plot plot = {.x = {.name = "step time over the baseline's"},
                      .y = {.name = "mean rank", .reversed = true},
                      .baseline = report.baseline};
  std::set<std::string> front;
  for (const VariantSummary& variant : report.summary) {
    if (!variant.relative_time) continue;
    plot.dots.push_back(
        {variant.variant,
         *variant.relative_time,
         variant.mean_rank,
         Tone::kNeutral,
         {variant.variant, "mean rank: " + FormatFixed(variant.mean_rank, 1),
          absl::StrCat(plot.x.name, ": ", FormatFixed(*variant.relative_time, 2))}});
    if (variant.on_pareto_front) front.insert(variant.variant);
  }
  if (plot.dots.size() < 2) return {};
  AddFront(front, plot);
  return {{"Mean rank against speed", std::string(kParetoCaption), "scatter", std::move(plot)}};
}

std::string ForestPlotSvg(const Report& report) {
  std::vector<Chart> charts;
  charts.reserve(report.tables.size() + report.confirmations.size());
  for (const ReportTable& table : report.tables) charts.push_back(ForestChart(table, false));
  for (const ReportTable& table : report.confirmations) charts.push_back(ForestChart(table, true));
  return svg::ChartFile(charts);
}

}  // namespace ablate
