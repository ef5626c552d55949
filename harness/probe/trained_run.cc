#include "harness/probe/trained_run.h"

#include <algorithm>
#include <cmath>

#include "absl/status/status_macros.h"
#include "harness/training/learner.h"

namespace ablate {

absl::StatusOr<bool> TrainedRun::Train(Model& model, int64_t steps,
                                       absl::FunctionRef<Batch(int64_t)> batch_of) const {
  TrainingConfig config = training;
  config.steps = steps;
  Learner learner(model, config, random.Fork("noise"), threads);
  for (int64_t step = 0; step < steps; ++step) {
    if (!std::isfinite(learner.Step(step, batch_of(step)))) return false;
    ABSL_RETURN_IF_ERROR(heartbeat());
  }
  return true;
}

std::vector<float> ScoredFeatures(Inference& model, const Batch& batch) {
  std::vector<std::vector<float>> parts(batch.rows());  // by a shard's first row
  model.ForEachShard(batch, {}, [&](const Batch& shard, int64_t first_row) {
    Context context;
    const Tensor features =
        model.model().readout().Select(model.model().Forward(shard, context), ScoredPlaces(shard));
    parts[first_row].assign(features.data(),
                            features.data() + shard.CountScored() * features.dim(1));
  });
  std::vector<float> all;
  for (const std::vector<float>& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

}  // namespace ablate
