#ifndef HARNESS_TRAINING_LEARNER_H_
#define HARNESS_TRAINING_LEARNER_H_

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "base/random.h"
#include "harness/kernels/product_mode.h"
#include "harness/model/model.h"
#include "harness/tensor/arena.h"
#include "harness/tensor/pages.h"
#include "harness/training/config.h"
#include "harness/training/model_optimizer.h"

namespace ablate {

// Trains an initialised model, step by step. The results are the same bits at any thread count.
class Learner {
 public:
  // `random` drives dropout and other noise.
  Learner(Model& model, const TrainingConfig& config, Random random, int threads);

  // Forward, backward, clipping and update. Returns the task's mean loss before the update, or NaN
  // if it or the gradient is not finite, in which case there is no update.
  double Step(int64_t step, const Batch& batch);
  double gradient_norm() const { return gradient_norm_; }  // of the last step, before clipping

  // With the parameters and the step's number, all that a checkpoint needs.
  std::span<float> optimizer_state() const { return state_.floats(); }

  // Charges later steps to `profile`. Only for a trainer with one thread.
  void set_profile(Profile* profile) { profile_ = profile; }

  // Parameters, gradients, optimizer state and activations, so far.
  int64_t bytes() const;

 private:
  // Under native bf16, converts the weights once for all shards.
  kernels::ProductMode PrepareProducts();

  double RunShard(const Batch& shard, const BatchTotals& totals, const Context& context,
                  Arena& arena, float* gradients) const;

  // See Init::MovedBySign. Their gradients become zeros, so that clipping ignores them.
  void MoveBySigns(int64_t shards);

  // Adds the shards' gradients into the first's, in order, and returns the sum's norm.
  double MergeGradients(int64_t shards);

  Model& model_;
  TrainingConfig config_;
  Random random_;
  int threads_;
  ModelOptimizer optimizer_;
  Pages state_;
  Pages bf16_weights_;
  std::vector<Pages> gradients_;  // for each shard
  std::deque<Arena> arenas_;      // for each thread
  Profile* profile_ = nullptr;
  double gradient_norm_ = 0;
};

}  // namespace ablate

#endif  // HARNESS_TRAINING_LEARNER_H_
