#ifndef HARNESS_PROBE_KINDS_SIGN_FIT_H_
#define HARNESS_PROBE_KINDS_SIGN_FIT_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/probe/kinds/adversary.h"
#include "harness/probe/trained_run.h"

namespace ablate {

// The run's model as it began, with one number f(x) for an output, trained so that
// g(x) = the least f that the attack finds around x matches random signs σ in squared error.
struct SignFit {
  Batch examples;  // the task's training inputs, with the signs as target_values
  std::unique_ptr<Model> model;
  std::vector<float> outputs;  // g; empty if training diverged

  // mean(σ · clip(g, -1, 1)): an estimate of the empirical Rademacher complexity of the clipped
  // class, or of its adversarial form (Yin et al. 2019). NaN if training diverged.
  double Correlation() const;
};

absl::StatusOr<SignFit> FitSigns(const TrainedRun& run, int64_t examples, int64_t steps,
                                 const Attack& attack);

}  // namespace ablate

#endif  // HARNESS_PROBE_KINDS_SIGN_FIT_H_
