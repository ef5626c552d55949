#ifndef RESULTS_TRACKING_INTERLEAVED_H_
#define RESULTS_TRACKING_INTERLEAVED_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "results/tracking/measures.h"
#include "results/tracking/regression.h"

namespace ablate {

enum class GateSide : uint8_t { kBase, kHead };

// Runs one benchmark briefly on one side, and returns its time and perhaps its memory.
using BenchmarkSampler = std::function<absl::StatusOr<std::vector<Measure>>(GateSide)>;

struct InterleavedOptions {
  double margin = 0.05;
  int64_t rounds = 10;  // in one batch
};

// Times the two sides in turn, so that whatever slows the machine slows both, and tests the rounds'
// ratios. Unless the first batch clears the head, it is thrown away and the head is judged on fresh
// rounds, taken until the answer is plain. The changes still need DecideChanges.
//
// If only the head cannot run the benchmark, it is missing. If only the base cannot, for bad input
// such as a variant that it does not know, it is new. Any other failure is an error.
absl::StatusOr<std::vector<MeasureChange>> TestInterleaved(const BenchmarkSampler& sample,
                                                           const InterleavedOptions& options);

}  // namespace ablate

#endif  // RESULTS_TRACKING_INTERLEAVED_H_
