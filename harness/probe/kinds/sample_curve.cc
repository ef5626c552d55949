#include "harness/probe/kinds/sample_curve.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/names.h"
#include "harness/task/held_out.h"

namespace ablate {
namespace {

// `margins` are by size, and positive beyond the bar.
std::optional<double> LastCrossing(const std::map<int64_t, double>& margins) {
  auto passed = margins.rend();
  for (auto point = margins.rbegin(); point != margins.rend(); passed = point++) {
    if (point->second >= 0) continue;
    if (passed == margins.rend() || std::isnan(point->second)) return std::nullopt;
    const double share = point->second / (point->second - passed->second);
    return std::pow(point->first, 1 - share) * std::pow(passed->first, share);
  }
  return margins.contains(1) ? std::optional(1.0) : std::nullopt;
}

}  // namespace

std::vector<OptionSpec> SampleCurveOptions(std::vector<OptionSpec> own) {
  own.insert(
      own.begin(),
      {{"examples", OptionType::kIntList, "[16, 64, 256, 1024]", "Sizes of training set.", 1,
        1 << 20},
       {"metrics", OptionType::kTextList, "[]", "The task's metrics to draw; by default its main."},
       {"above", OptionType::kReal, "", "Find the size from which the first is at least this."},
       {"below", OptionType::kReal, "", "Find the size from which the first is at most this."}});
  return own;
}

std::vector<std::string> ChosenMetrics(const Options& options, const TaskInfo& task) {
  const std::vector<std::string> chosen = options.Texts("metrics");
  return chosen.empty() ? std::vector{task.metric} : chosen;
}

absl::Status CheckSampleCurve(const Options& options, const Task& task) {
  if (options.Ints("examples").empty()) return options.Error("examples", "a curve needs a size");
  ABSL_RETURN_IF_ERROR(CheckSetSize(std::ranges::max(options.Ints("examples")), task,
                                    *options.values().Find("examples")));
  if (options.Has("above") && options.Has("below")) {
    return options.Error("below", "give `above` or `below`, not both");
  }
  FunctionPredictor blank;
  const Metrics known = task.Evaluate(Split::kTest, blank).metrics;
  std::vector<std::string> names;
  for (const auto& [name, score] : known) names.push_back(name);
  for (const std::string& name : options.Texts("metrics")) {
    if (!known.contains(name)) return options.Error("metrics", UnknownName("metric", name, names));
  }
  return absl::OkStatus();
}

void AddSampleCurve(std::string_view prefix, const Options& options, const TaskInfo& task,
                    const std::map<int64_t, Metrics>& by_examples, Metrics& metrics) {
  const std::vector<std::string> chosen = ChosenMetrics(options, task);
  std::map<int64_t, double> margins;
  for (const auto& [examples, scores] : by_examples) {
    const auto score = [&](const std::string& name) {
      return scores.contains(name) ? scores.at(name) : std::numeric_limits<double>::quiet_NaN();
    };
    for (const std::string& name : chosen) {
      metrics[CurveMetric(absl::StrCat(prefix, "_", name), "examples", examples)] = score(name);
    }
    if (options.Has("above")) margins[examples] = score(chosen[0]) - options.Real("above");
    if (options.Has("below")) margins[examples] = options.Real("below") - score(chosen[0]);
  }
  if (const std::optional<double> needed = LastCrossing(margins)) {
    metrics[absl::StrCat(prefix, "_examples_needed")] = *needed;
  }
}

}  // namespace ablate
