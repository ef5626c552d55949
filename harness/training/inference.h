#ifndef HARNESS_TRAINING_INFERENCE_H_
#define HARNESS_TRAINING_INFERENCE_H_

#include <cstdint>
#include <deque>
#include <vector>

#include "harness/kernels/product_mode.h"
#include "harness/model/model.h"
#include "harness/task/predictor.h"
#include "harness/tensor/arena.h"

namespace ablate {

// Runs a model in evaluation mode. The results are the same bits at any thread count.
class Inference final : public Predictor {
 public:
  Inference(const Model& model, int threads, Precision precision = Precision::kFp32)
      : model_(model), precision_(precision), arenas_(threads) {}

  Predictions Predict(const Batch& batch) override;

  std::vector<std::vector<int32_t>> Generate(const Batch& prompts, int64_t most_tokens,
                                             int32_t end_token) override;

  // Calls work(shard, its first row) for each part of `batch`, on several threads at once, inside
  // a pass in which the parameters are bound and have no gradient.
  using ShardWork = absl::FunctionRef<void(const Batch&, int64_t)>;
  void ForEachShard(const Batch& batch, const PassOptions& options, ShardWork work);

  const Model& model() const { return model_; }

  // Parameters and activations, so far.
  int64_t bytes() const;

 private:
  void ForEachOf(int64_t shards, const Batch& batch, const PassOptions& options,
                 kernels::ProductMode mode, ShardWork work);

  const Model& model_;
  Precision precision_;
  std::deque<Arena> arenas_;  // for each thread
};

}  // namespace ablate

#endif  // HARNESS_TRAINING_INFERENCE_H_
