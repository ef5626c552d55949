#include "results/tracking/trends.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "results/stats/inference.h"

namespace ablate {
namespace {

using Entries = std::span<const HistoryEntry>;

struct Sighting {
  size_t commit = 0;
  const Measure* measure = nullptr;
};
using Sightings = std::vector<Sighting>;  // of one series, oldest first

// Those of the hosts that share a trend are under "".
std::map<std::string, Sightings> ByHost(const Sightings& all) {
  std::map<std::string, Sightings> of_host;
  for (const Sighting& one : all) of_host[one.measure->host].push_back(one);
  std::erase_if(of_host, [&](const auto& host) {
    const Sightings& own = host.second;
    const auto meanwhile = [&](const Sighting& one) {
      return one.measure->host != host.first && one.commit >= own.front().commit &&
             one.commit <= own.back().commit;
    };
    return host.first.empty() || own.size() < 2 || 3 * own.size() < all.size() ||
           std::ranges::none_of(all, meanwhile);
  });
  for (const Sighting& one : all) {
    if (one.measure->host.empty() || !of_host.contains(one.measure->host))
      of_host[""].push_back(one);
  }
  return of_host;
}

CommitValue ReadingOf(const Measure& measure) {
  const auto estimate = measure.kind == MeasureKind::kQuality ? EstimateMean : EstimateTrimmedMean;
  return {measure.Typical().value_or(0),
          measure.values.size() > 1 ? estimate(measure.values).standard_error : 0};
}

Blame BlameFor(const StepChange& step, const Trend& trend, Entries history) {
  const size_t first = trend.commits[step.earliest - 1] + 1;
  const std::string& before = trend.measures[step.earliest - 1]->host;
  Blame blame = {trend.name,
                 trend.measures.front(),
                 step,
                 first,
                 history.subspan(first, trend.commits[step.latest] + 1 - first),
                 !before.empty() && before != trend.measures[step.latest]->host};
  for (size_t i = step.earliest; i <= step.latest; ++i)
    blame.has_warnings |= !trend.measures[i]->warnings.empty();
  for (const HistoryEntry& entry : blame.suspects) {
    blame.has_warnings |=
        !entry.warnings.empty() ||
        std::ranges::count(entry.left_out, blame.measure->SeriesName(), &Measure::SeriesName) > 0;
  }
  return blame;
}

Trend TrendOf(const Sightings& sightings, const std::string& host, Entries history, double margin) {
  const Measure& first = *sightings.front().measure;
  Trend trend = {.basis = first.basis};
  if (!host.empty()) absl::StrAppend(&trend.basis, first.basis.empty() ? "" : ", ", "host: ", host);
  trend.name = absl::StrCat(first.Key(), trend.basis.empty() ? "" : " on ", trend.basis);
  for (size_t i = 0; i < sightings.size(); ++i) {
    const auto& [commit, measure] = sightings[i];
    if (i + 1 < sightings.size() && sightings[i + 1].commit == commit) continue;
    trend.commits.push_back(commit);
    trend.measures.push_back(measure);
    trend.readings.push_back(ReadingOf(*measure));
  }
  for (const StepChange& step : FindStepChanges(trend.readings, margin))
    trend.blames.push_back(BlameFor(step, trend, history));
  return trend;
}

}  // namespace

std::vector<Trend> TrendsOf(Entries history, double margin) {
  std::map<std::string, Sightings> series;
  for (size_t i = 0; i < history.size(); ++i) {
    for (const Measure& measure : history[i].measures)
      series[measure.SeriesName()].push_back({i, &measure});
  }
  std::vector<Trend> trends;
  for (const auto& [name, all] : series) {
    for (const auto& [host, sightings] : ByHost(all))
      trends.push_back(TrendOf(sightings, host, history, margin));
  }
  return trends;
}

}  // namespace ablate
