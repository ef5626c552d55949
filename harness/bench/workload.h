#ifndef HARNESS_BENCH_WORKLOAD_H_
#define HARNESS_BENCH_WORKLOAD_H_

#include <cstdint>
#include <functional>
#include <memory>

#include "harness/bench/step_time.h"

namespace ablate {

struct Profile;

// Something to time, ready and warmed up.
struct Workload {
  std::function<void()> run;
  double flops = 0;    // of one run
  int64_t tokens = 0;  // likewise
  int64_t bytes = 0;   // parameters, state and activations
};

// Each of these borrows `step_case`.

// Forward, backward, clipping and update. Steps after the warm-up are charged to `profile`.
Workload TrainingWorkload(const StepCase& step_case, int threads, Profile* profile = nullptr);

// The losses of whole sequences.
Workload ScoringWorkload(const StepCase& step_case, int threads);

// Greedy decoding, from each row's first token to the full length.
Workload DecodingWorkload(const StepCase& step_case, int threads);

// The hardware's limit: oneDNN on a product of the size that suits it best, on every thread.
Workload MatMulWorkload(Precision precision, int threads);

}  // namespace ablate

#endif  // HARNESS_BENCH_WORKLOAD_H_
