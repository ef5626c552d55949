// What a row's details show of its traces.

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "results/analysis/trace_features.h"
#include "results/report/sections.h"

namespace ablate {
namespace {

constexpr int64_t kDrawnStretches = 32;
constexpr size_t kMaxStepCharts = 12;

struct LayerStatistic {
  std::string_view name;
  std::string_view title;
  double sign;  // of the way in which it goes wrong
};
constexpr LayerStatistic kLayerStatistics[] = {{kActivationTrace, "activations", 1},
                                               {kUpdateTrace, "updates", 1},
                                               {kEntropyTrace, "entropy", -1},
                                               {kScoreTrace, "largest score", 1},
                                               {kBusiestExpertTrace, "busiest expert", 1}};

bool IsByLayer(std::string_view name) {
  const std::string_view statistic = name.substr(0, name.find('/'));
  return statistic != name &&
         (statistic == kExpertLoadTrace || statistic == kIdleExpertsTrace ||
          std::ranges::count(kLayerStatistics, statistic, &LayerStatistic::name) > 0);
}

// One that diverged, or else the one with the sharpest spike in a norm.
const RunResult& TellingRun(const std::vector<const RunResult*>& runs) {
  return *std::ranges::max(runs, {}, [](const RunResult* run) {
    double excess = 0;
    for (const auto& [name, trace] : run->traces) {
      if (absl::StrContainsIgnoreCase(name, "norm"))
        excess = std::max(excess, LargestSpike(trace).value_or(Spike()).excess());
    }
    return std::pair(run->status == RowStatus::kDiverged,
                     run->status == RowStatus::kDiverged ? 0 : excess);
  });
}

struct TracedPair {
  const ReportRow& row;
  const RunResult& run;
  const ReportRow* baseline = nullptr;
  const RunResult* baseline_run = nullptr;  // null for the baseline itself

  const Trace* BaselineTrace(const std::string& name) const {
    return baseline_run != nullptr && baseline_run->traces.contains(name)
               ? &baseline_run->traces.at(name)
               : nullptr;
  }
};

void AddTraceChart(const TracedPair& pair, const std::string& name, std::vector<Chart>& charts) {
  chart::Plot plot = {.x = {.name = "step"},
                      .y = {.name = name},
                      .baseline = pair.baseline != nullptr ? pair.baseline->variant : ""};
  chart::Range values = {HUGE_VAL, -HUGE_VAL};
  const auto add = [&](const std::string& variant, Trace trace) {
    trace.Thin(kDrawnStretches);
    chart::Series series = {
        .subject = variant,
        .stroke = IsByLayer(name) ? chart::Stroke::kLine : chart::Stroke::kThinLine};
    for (const auto& [step, value] : trace.points) {
      if (!std::isfinite(value)) continue;
      series.points.push_back({static_cast<double>(step), value});
      values = {std::min(values.low, value), std::max(values.high, value)};
    }
    if (!series.points.empty()) plot.series.push_back(std::move(series));
  };
  add(pair.row.variant, pair.run.traces.at(name));
  if (plot.series.empty()) return;
  if (const Trace* theirs = pair.BaselineTrace(name)) add(plot.baseline, *theirs);
  plot.y.logarithmic = values.low > 0 && values.high > 20 * values.low;
  if (pair.run.status == RowStatus::kDiverged)
    plot.rules = {{true, static_cast<double>(pair.run.steps), "diverged", Tone::kBad}};
  std::string title = TraceInWords(name);
  if (title != name) title.front() = absl::ascii_toupper(title.front());
  charts.push_back({title, "", "traces", std::move(plot)});
}

// The last finite value, since that of a run which diverged may not be.
std::string LastValue(const Trace& trace) {
  const auto last = std::find_if(trace.points.rbegin(), trace.points.rend(),
                                 [](const auto& point) { return std::isfinite(point.value); });
  return last == trace.points.rend() ? "-" : absl::StrFormat("%.2g", last->value);
}

// decoder.2 goes before decoder.10.
auto InOrder(const std::map<std::string, std::vector<TableCell>>& by_layer) {
  std::vector<std::vector<TableCell>> rows;
  rows.reserve(by_layer.size());
  for (const auto& [layer, cells] : by_layer) rows.push_back(cells);
  std::ranges::stable_sort(rows, {}, [](const std::vector<TableCell>& cells) {
    const std::string& layer = cells.front().text;
    return std::tuple(layer.substr(0, layer.find('.')),
                      std::min(layer.size(), layer.find(".cross")));
  });
  return rows;
}

DocumentTable LayerTable(const TracedPair& pair) {
  DocumentTable table = {{{"layer", false}}};
  std::map<std::string, std::vector<TableCell>> by_layer;
  for (const LayerStatistic& statistic : kLayerStatistics) {
    table.columns.push_back({std::string(statistic.title)});
    for (const auto& [layer, trace] : ByLayer(pair.run.traces, statistic.name)) {
      std::vector<TableCell>& cells =
          by_layer.try_emplace(layer, 1 + std::size(kLayerStatistics)).first->second;
      const Trace* theirs = pair.BaselineTrace(absl::StrCat(statistic.name, "/", layer));
      const auto text = [&](const Trace& one) {
        return statistic.name == kUpdateTrace ? absl::StrFormat("%.2g", GreatestValue(one))
                                              : LastValue(one);
      };
      cells.front().text = layer;
      cells[table.columns.size() - 1].text =
          text(*trace) + (theirs != nullptr ? " (" + text(*theirs) + ")" : "");
    }
  }
  table.rows = InOrder(by_layer);
  table.DropEmptyColumns();
  return table;
}

// "Loads of the experts in decoder.1: 0.4, 0.35, 0.25, 0."
std::vector<std::string> ExpertLoads(const Traces& traces) {
  std::vector<std::string> notes;
  for (const auto& [layer, unused] : ByLayer(traces, kBusiestExpertTrace)) {
    std::vector<std::string> loads;
    const auto by_expert = ByLayer(traces, absl::StrCat(kExpertLoadTrace, "/", layer));
    while (by_expert.contains(absl::StrCat(loads.size())))
      loads.push_back(LastValue(*by_expert.at(absl::StrCat(loads.size()))));
    if (!loads.empty())
      notes.push_back(
          absl::StrCat("Loads of the experts in ", layer, ": ", absl::StrJoin(loads, ", "), "."));
  }
  return notes;
}

}  // namespace

DocumentSection TraceDetails(const ReportTable& table, const ReportRow& row) {
  const std::vector<const RunResult*> runs = TracedRuns(row);
  if (runs.empty()) return {};
  TracedPair pair = {row, TellingRun(runs), table.Baseline()};
  if (pair.baseline != nullptr && !row.is_baseline) {
    for (const RunResult* run : TracedRuns(*pair.baseline)) {
      if (pair.baseline_run == nullptr || run->seed == pair.run.seed) pair.baseline_run = run;
    }
  }
  DocumentSection section = {
      .title = "Inside the run", .table = LayerTable(pair), .notes = ExpertLoads(pair.run.traces)};
  section.paragraphs = {
      absl::StrCat("Seed ", pair.run.seed,
                   pair.baseline_run != nullptr
                       ? absl::StrCat(", beside the baseline's seed ", pair.baseline_run->seed)
                       : "",
                   ".",
                   section.table.rows.empty()
                       ? ""
                       : " The table has each layer's last values and its largest update, with the "
                         "baseline's in brackets. Each chart shows the most extreme layer.")};
  for (const auto& [name, trace] : pair.run.traces) {
    if (!IsByLayer(name) && section.charts.size() < kMaxStepCharts)
      AddTraceChart(pair, name, section.charts);
  }
  for (const LayerStatistic& statistic : kLayerStatistics) {
    const auto layers = ByLayer(pair.run.traces, statistic.name);
    if (layers.empty()) continue;
    const LayerValue extreme = ExtremeLayer(pair.run.traces, statistic.name, statistic.sign)
                                   .value_or(LayerValue{layers.begin()->first});
    AddTraceChart(pair, absl::StrCat(statistic.name, "/", extreme.layer), section.charts);
  }
  return section;
}

}  // namespace ablate
