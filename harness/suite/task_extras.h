#ifndef HARNESS_SUITE_TASK_EXTRAS_H_
#define HARNESS_SUITE_TASK_EXTRAS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "harness/config/node.h"
#include "harness/suite/suite.h"

// The keys of a task that ask for more than one score: `vary`, `probes` and `published`.
namespace ablate {

struct SeriesEntry {
  Node entry;  // a task as if written out, with its value and a name of its own
  SeriesPlace place;
};

// One for each value under `vary`; without that key, the task itself. `name` is the series'.
absl::StatusOr<std::vector<SeriesEntry>> ExpandSeries(const Node& entry, const std::string& name);

absl::StatusOr<std::vector<Probe>> ReadProbes(const Node& probes);

absl::StatusOr<PublishedScores> ReadPublished(const Node& published);

}  // namespace ablate

#endif  // HARNESS_SUITE_TASK_EXTRAS_H_
