#include "results/report/chart_data.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "results/document/wording.h"
#include "results/report/sections.h"

namespace ablate {
namespace {

int DecimalsFor(const SideMetric& metric) { return std::abs(metric.mean) < 100 ? 3 : 0; }

}  // namespace

chart::Axis MetricAxis(const ReportTable& table, std::string_view prefix) {
  return {.name = absl::StrCat(prefix, table.task.metric),
          .remark = table.task.higher_is_better ? "higher is better" : "lower is better"};
}

void AddDot(const RowOutcome& outcome, double x, std::string x_text, chart::Plot& plot) {
  chart::Tip tip = outcome.Tip();
  tip.insert(tip.begin() + 2, std::move(x_text));
  plot.dots.push_back(
      {outcome.row->variant, x, outcome.row->mean.value_or(0), outcome.tone(), tip});
  if (!outcome.row->is_baseline &&
      std::ranges::count(plot.key, outcome.Word(), &chart::KeyEntry::text) == 0) {
    plot.key.push_back({outcome.Word(), outcome.tone()});
  }
}

std::vector<std::string> ScalarMetrics(const ReportTable& table) {
  std::set<std::string> names;
  for (const ReportRow& row : table.rows) {
    for (const auto& [name, metric] : row.side_metrics) {
      if (!absl::StrContains(name, '@')) names.insert(name);
    }
  }
  return {names.begin(), names.end()};
}

TableCell MeanCell(const SideMetric& metric) {
  const int decimals = DecimalsFor(metric);
  std::string text = FormatFixed(metric.mean, decimals);
  if (metric.mean_interval) {
    absl::StrAppend(&text, " [", FormatFixed(metric.mean_interval->low, decimals), ", ",
                    FormatFixed(metric.mean_interval->high, decimals), "]");
  }
  return EstimateCell(text, metric.mean, metric.mean_interval);
}

TableCell DeltaCell(const SideMetric& metric) {
  return EstimateCell(DifferenceText(metric.delta, metric.interval, DecimalsFor(metric)),
                      metric.delta, metric.interval);
}

}  // namespace ablate
