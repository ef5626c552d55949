#include "harness/training/cost.h"

#include <algorithm>

#include "harness/tensor/arena.h"
#include "harness/training/optimizer.h"
#include "harness/training/shards.h"

namespace ablate {

Cost EstimateCost(const Model& model, const TrainingConfig& config, const Batch& batch,
                  int threads) {
  const ParameterStore& parameters = model.parameters();
  const Shards shards(batch.rows(), config.shards);
  Cost cost = {.parameters = parameters.count()};
  Arena arena(/*shape_only=*/true);
  for (int64_t i = 0; i < shards.count(); ++i) {
    const Batch shard = batch.Rows(shards.begin(i), shards.end(i));
    Pass pass(arena, {.differentiate = true});
    parameters.Bind(nullptr);
    Context context = {.training = true};
    pass.Backward(model.Loss(shard, {batch.rows(), batch.CountScored()}, context).total);
    cost.flops_per_step += 3 * pass.flops();
  }
  const int64_t floats = (1 + shards.count()) * parameters.buffer_size() +
                         MakeOptimizer(config, parameters)->state_size();
  cost.peak_bytes = floats * static_cast<int64_t>(sizeof(float)) +
                    arena.bytes() * std::min<int64_t>(threads, shards.count());
  return cost;
}

}  // namespace ablate
