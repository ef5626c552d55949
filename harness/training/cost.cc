#include "harness/training/cost.h"

#include <algorithm>
#include <set>

#include "harness/tensor/arena.h"
#include "harness/training/model_optimizer.h"
#include "harness/training/shards.h"

namespace ablate {

Cost EstimateCost(const Model& model, const TrainingConfig& config, const Batch& batch,
                  int threads) {
  const ParameterStore& parameters = model.parameters();
  const Shards shards(batch.rows(), config.shards);
  Cost cost = {.parameters = parameters.count()};
  const auto forward_flops = [&](const Batch& rows, Arena& arena) {
    const Pass pass(arena, {.differentiate = true});
    parameters.Bind(nullptr);
    Context context = {.training = true};
    model.Differentiate(rows, {batch.rows(), batch.CountScored()}, context);
    return pass.flops();
  };
  Arena whole(/*shape_only=*/true);
  Arena arena(/*shape_only=*/true);
  std::set<int64_t> slice_sizes;
  for (int64_t i = 0; i < shards.count(); ++i) {
    const Batch shard = batch.Rows(shards.begin(i), shards.end(i));
    const Shards slices = SlicesOf(shard, model);
    cost.flops_per_step += 3 * forward_flops(shard, slices.count() == 1 ? arena : whole);
    for (int64_t j = 0; slices.count() > 1 && j < slices.count(); ++j) {
      if (slice_sizes.insert(slices.end(j) - slices.begin(j)).second)
        forward_flops(shard.Rows(slices.begin(j), slices.end(j)), arena);
    }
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
