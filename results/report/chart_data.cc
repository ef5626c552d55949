#include "results/report/chart_data.h"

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

Json Rounded(double value, int digits) {
  if (value == 0 || !std::isfinite(value)) return value;
  const double exponent = digits - 1 - std::floor(std::log10(std::abs(value)));
  const double scale = std::pow(10, std::abs(exponent));
  return exponent >= 0 ? std::round(value * scale) / scale : std::round(value / scale) * scale;
}

std::string MetricAxis(const ReportTable& table, std::string_view prefix) {
  return absl::StrCat(prefix, table.task.metric, " (",
                      table.task.higher_is_better ? "higher" : "lower", " is better)");
}

void AddChart(std::string title, std::string kind, Json data, Json::Array rows,
              std::vector<Chart>& charts) {
  if (rows.empty()) return;
  data.Set("rows", std::move(rows));
  charts.push_back({std::move(title), std::move(kind), std::move(data)});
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
  return {text, metric.mean};
}

TableCell DeltaCell(const SideMetric& metric) {
  return {DifferenceText(metric.delta, metric.interval, DecimalsFor(metric)), metric.delta};
}

}  // namespace ablate
