#include "results/analysis/trace_features.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "absl/strings/str_cat.h"
#include "results/stats/descriptive.h"

namespace ablate {
namespace {

constexpr size_t kPointsAround = 7;  // on each side of a spike
constexpr size_t kLatePoints = 3;

double MedianValue(std::span<const Trace::Point> points) {
  std::vector<double> values;
  for (const Trace::Point& point : points) {
    if (std::isfinite(point.value)) values.push_back(point.value);
  }
  return values.empty() ? -HUGE_VAL : MedianOf(values);
}

}  // namespace

std::vector<const RunResult*> TracedRuns(const ReportRow& row) {
  std::vector<const RunResult*> runs;
  for (const RunResult& run : row.runs.empty() ? row.tuning.runs : row.runs) {
    if (!run.traces.empty()) runs.push_back(&run);
  }
  return runs;
}

std::optional<Spike> LargestSpike(const Trace& trace) {
  const std::span<const Trace::Point> points = trace.points;
  std::optional<Spike> largest;
  for (size_t i = 2; i < points.size(); ++i) {
    if (points[i].step <= points.back().step / 20) continue;
    const auto before = points.first(i).last(std::min(i, kPointsAround));
    const auto after = points.subspan(i + 1, std::min(points.size() - i - 1, kPointsAround));
    const Spike spike = {points[i].step, points[i].value,
                         std::max(MedianValue(before), MedianValue(after))};
    if (std::isfinite(spike.excess()) && spike.excess() > largest.value_or(Spike()).excess())
      largest = spike;
  }
  return largest;
}

double LateValue(const Trace& trace) {
  const size_t count = std::clamp<size_t>(trace.points.size() / 2, 1, kLatePoints);
  double sum = 0;
  for (const Trace::Point& point : std::span(trace.points).last(count)) sum += point.value;
  return sum / static_cast<double>(count);
}

double GreatestValue(const Trace& trace) {
  double greatest = 0;
  for (const Trace::Point& point : trace.points) greatest = std::fmax(greatest, point.value);
  return greatest;
}

std::optional<LayerValue> ExtremeLayer(const Traces& traces, std::string_view statistic,
                                       double sign) {
  std::optional<LayerValue> extreme;
  for (const auto& [layer, trace] : ByLayer(traces, statistic)) {
    const double value = LateValue(*trace);
    if (std::isfinite(value) && (!extreme || sign * value > sign * extreme->value))
      extreme = {layer, value};
  }
  return extreme;
}

std::string TraceInWords(std::string_view name) {
  static const std::map<std::string_view, std::string_view> kWords = {
      {kTrainingLossTrace, "training loss"},
      {kActivationTrace, "size of activations"},
      {kUpdateTrace, "size of updates"},
      {kEntropyTrace, "attention's entropy"},
      {kScoreTrace, "largest attention score"},
      {kIdleExpertsTrace, "share of idle experts"},
      {kBusiestExpertTrace, "busiest expert's load"}};
  const size_t slash = name.find('/');
  const auto words = kWords.find(name.substr(0, slash));
  if (words == kWords.end()) return std::string(name);
  return absl::StrCat(words->second,
                      slash == name.npos ? "" : absl::StrCat(" in ", name.substr(slash + 1)));
}

}  // namespace ablate
