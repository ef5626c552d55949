#ifndef HARNESS_PROBE_REGISTRY_H_
#define HARNESS_PROBE_REGISTRY_H_

#include <cstdint>
#include <map>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "base/registry.h"
#include "harness/config/options.h"
#include "harness/task/task.h"
#include "harness/training/config.h"

namespace ablate {

struct TrainedRun;

// A run's test scores. The report draws those that CurveMetric names as curves.
using Metrics = std::map<std::string, double>;

// A measurement that a task may ask for beside its score, made once a run has trained.
struct ProbeKind {
  std::string_view name;
  std::string_view summary;
  std::vector<OptionSpec> options;

  // Before any training: InvalidArgument if these options cannot work on this task. Optional.
  absl::Status (*check)(const Options&, const Task&) = nullptr;
  // Roughly what it costs, in forward passes of one example. A training step is three.
  double (*passes)(const Options&, const TrainingConfig&) = nullptr;
  // Adds to the run's metrics. The result must depend on the arguments alone.
  absl::Status (*measure)(const Options&, const TrainedRun&, Metrics&) = nullptr;

  std::string_view source_file;  // set on registration
};

struct Probe {
  const ProbeKind* kind = nullptr;
  Options options;
};

// Call at namespace scope: `const bool kRegistered = RegisterProbeKind({.name = "attack", ...});`
inline bool RegisterProbeKind(ProbeKind kind,
                              std::source_location where = std::source_location::current()) {
  return Registry<ProbeKind>::Add(std::move(kind), where);
}

// InvalidArgument at `where` if a set of that size would have to repeat the task's examples.
absl::Status CheckSetSize(int64_t examples, const Task& task, const Node& where);

// "NAME@AXIS=X"
std::string CurveMetric(std::string_view name, std::string_view axis, double x);

}  // namespace ablate

#endif  // HARNESS_PROBE_REGISTRY_H_
