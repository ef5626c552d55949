#ifndef RESULTS_TRACKING_TRENDS_H_
#define RESULTS_TRACKING_TRENDS_H_

#include <span>
#include <string>
#include <vector>

#include "results/stats/step_changes.h"
#include "results/tracking/history.h"

namespace ablate {

// A step change, with the commits that may have made it. Those that lack the measure count too.
struct Blame {
  std::string series;  // its trend's name
  const Measure* measure = nullptr;
  StepChange step;
  size_t first = 0;  // of the suspects, in the history
  std::span<const HistoryEntry> suspects;
  bool host_changed = false;  // from the reading before it to the reading after
  bool has_warnings = false;

  bool worse() const { return (step.after > step.before) != measure->higher_is_better; }
};

// One measure on one machine or data set, over the commits that have it.
struct Trend {
  std::string name;
  std::string basis;            // with the host, if that has a trend to itself
  std::vector<size_t> commits;  // places in the history
  std::vector<const Measure*> measures;
  std::vector<CommitValue> readings;
  std::vector<Blame> blames;
};

// By name. Hosts of one type share a trend, since a CI service names each runner anew. But a host
// that gives a third of the readings, while others give some too, has its own.
std::vector<Trend> TrendsOf(std::span<const HistoryEntry> history, double margin);

}  // namespace ablate

#endif  // RESULTS_TRACKING_TRENDS_H_
