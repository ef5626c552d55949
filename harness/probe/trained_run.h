#ifndef HARNESS_PROBE_TRAINED_RUN_H_
#define HARNESS_PROBE_TRAINED_RUN_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/random.h"
#include "harness/model/model.h"
#include "harness/probe/registry.h"
#include "harness/task/held_out.h"
#include "harness/training/inference.h"

namespace ablate {

// A run that has finished training, as a probe sees it.
struct TrainedRun {
  const Task& task;
  Inference& trained;
  TrainingConfig training;
  int threads = 1;

  // Both depend on the seed alone, so variants are measured on the same draws.
  Random batches;  // the stream that the run trained on
  Random random;   // for anything else

  // The model as the run began, with these ends.
  std::function<absl::StatusOr<std::unique_ptr<Model>>(const TaskShape&)> untrained;

  // To be called at least every few seconds. Cancelled if the run must stop.
  std::function<absl::Status()> heartbeat = [] { return absl::OkStatus(); };

  const Model& model() const { return trained.model(); }

  // Trains `model` for `steps`, and otherwise as the run did. False if it diverged.
  absl::StatusOr<bool> Train(Model& model, int64_t steps,
                             absl::FunctionRef<Batch(int64_t step)> batch_of) const;
};

// The read-out's input at each of the batch's scored places, in their order: [places, width].
std::vector<float> ScoredFeatures(Inference& model, const Batch& batch);

}  // namespace ablate

#endif  // HARNESS_PROBE_TRAINED_RUN_H_
