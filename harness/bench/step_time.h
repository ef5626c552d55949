#ifndef HARNESS_BENCH_STEP_TIME_H_
#define HARNESS_BENCH_STEP_TIME_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "harness/model/config.h"
#include "harness/task/batch.h"
#include "harness/training/config.h"

namespace ablate {

// A model that builds, and the batches on which to time it, in turn.
struct StepCase {
  std::string name;
  ModelConfig model;
  TaskShape shape;
  TrainingConfig training;
  std::vector<Batch> batches;
};

// Once the cases hold this much, the rest wait until those have been timed.
inline constexpr int64_t kBytesTimedInTurns = int64_t{1} << 30;

// For each case, seven timings of a whole training step, in milliseconds, by Google Benchmark. The
// cases take turns, so that a slow spell of the machine falls on all alike. About 0.3 s a case.
std::vector<std::vector<double>> MeasureStepMs(std::span<const StepCase> cases, int threads);

}  // namespace ablate

#endif  // HARNESS_BENCH_STEP_TIME_H_
