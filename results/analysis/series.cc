#include "results/analysis/series.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "results/stats/descriptive.h"

namespace ablate {
namespace {

std::set<std::string> SampleMetrics(const Series& series) {
  std::set<std::string> names;
  for (const ReportTable* table : series.tables) {
    for (const ReportRow& row : table->rows) {
      for (const auto& [name, metric] : row.side_metrics) {
        if (name.ends_with("examples_needed")) names.insert(name);
      }
    }
  }
  return names;
}

// Seeds are independent, and a seed's points are not, so each seed gets a line of its own.
Scaling Fit(const Series& series, const std::string& variant, const std::string& metric) {
  Scaling scaling = {series.title, series.key, variant, metric};
  std::vector<double> log_keys;
  std::map<int64_t, std::vector<double>> log_needs;  // by seed
  for (const ReportTable* table : series.tables) {
    const double value = table->task.series.value;
    const auto row = std::ranges::find(table->rows, variant, &ReportRow::variant);
    if (value <= 0 || row == table->rows.end() || !row->side_metrics.contains(metric)) continue;
    scaling.fitted.push_back(value);
    log_keys.push_back(std::log(value));
    for (const RunResult& run : row->runs) {
      log_needs[run.seed].push_back(std::log(run.scores.metrics.at(metric)));
    }
  }
  std::vector<double> slopes;
  for (const auto& [seed, needs] : log_needs) {
    if (needs.size() != log_keys.size() || needs.size() < 2) continue;
    if (const double slope = SlopeOf(log_keys, needs); std::isfinite(slope))
      slopes.push_back(slope);
  }
  if (!slopes.empty()) scaling.exponent = MeanOf(slopes);
  if (slopes.size() > 1) scaling.interval = EstimateMean(slopes).Interval95();
  return scaling;
}

}  // namespace

std::vector<Series> SeriesOf(const Report& report) {
  std::vector<Series> all;
  for (const ReportTable& table : report.tables) {
    const SeriesPlace& place = table.task.series;
    if (place.name.empty()) continue;
    const std::string title = table.AtThisSize(place.name);
    auto series = std::ranges::find(all, title, &Series::title);
    if (series == all.end()) series = all.insert(series, {title, place.key});
    series->tables.push_back(&table);
  }
  std::erase_if(all, [](const Series& series) { return series.tables.size() < 2; });
  return all;
}

std::vector<Scaling> FitScalings(const Report& report) {
  std::vector<Scaling> scalings;
  for (const Series& series : SeriesOf(report)) {
    const std::set<std::string> metrics = SampleMetrics(series);
    for (const ReportRow& row : series.tables.front()->rows) {
      for (const std::string& metric : metrics)
        scalings.push_back(Fit(series, row.variant, metric));
    }
  }
  return scalings;
}

}  // namespace ablate
