#ifndef HARNESS_PROBE_KINDS_SAMPLE_CURVE_H_
#define HARNESS_PROBE_KINDS_SAMPLE_CURVE_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "harness/probe/registry.h"

// What the probes that draw a task's scores against the size of its training set have in common.
namespace ablate {

// `own`, and the options `examples`, `metrics`, `above` and `below`.
std::vector<OptionSpec> SampleCurveOptions(std::vector<OptionSpec> own);

std::vector<std::string> ChosenMetrics(const Options& options, const TaskInfo& task);

absl::Status CheckSampleCurve(const Options& options, const Task& task);

// Adds the curve PREFIX_METRIC for each chosen metric. With `above` or `below`, it adds
// PREFIX_examples_needed: where the first metric passes that bar for good, interpolated in the
// logarithm of the size. It is left out unless it lies between two sizes, or one example suffices.
void AddSampleCurve(std::string_view prefix, const Options& options, const TaskInfo& task,
                    const std::map<int64_t, Metrics>& by_examples, Metrics& metrics);

}  // namespace ablate

#endif  // HARNESS_PROBE_KINDS_SAMPLE_CURVE_H_
