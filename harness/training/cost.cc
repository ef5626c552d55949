#include "harness/training/cost.h"

#include <algorithm>

#include "harness/tensor/arena.h"
#include "harness/training/model_optimizer.h"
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
    const Pass pass(arena, {.differentiate = true});
    parameters.Bind(nullptr);
    Context context = {.training = true};
    model.Differentiate(shard, {batch.rows(), batch.CountScored()}, context);
    cost.flops_per_step += 3 * pass.flops();
  }
  const ModelOptimizer optimizer(config, parameters);
  cost.optimizer_flops = optimizer.flops();
  cost.flops_per_step += cost.optimizer_flops;
  const int64_t copies = 1 + shards.count() + (config.score_at != ScoreAt::kLast ? 1 : 0);
  const int64_t floats = copies * parameters.buffer_size() + optimizer.state_size();
  cost.peak_bytes = floats * static_cast<int64_t>(sizeof(float)) +
                    arena.bytes() * std::min<int64_t>(threads, shards.count());
  return cost;
}

}  // namespace ablate
