#ifndef HARNESS_RUN_PACE_H_
#define HARNESS_RUN_PACE_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "harness/run/run.h"

namespace ablate {

// How long the parts of a run take.
struct Pace {
  double step_seconds = 0;
  double other_seconds = 0;  // setting up, the learning curve, and the final evaluation

  void VisitFields(auto& field) {
    field("step_seconds", step_seconds);
    field("other_seconds", other_seconds);
  }
};

// Times a few steps and the first batches of each evaluation, and extrapolates. Of a model whose
// step is dear, it times a part of the batch. Reads and writes no file.
absl::StatusOr<Pace> MeasurePace(RunSpec spec, double flops_per_step);

}  // namespace ablate

#endif  // HARNESS_RUN_PACE_H_
