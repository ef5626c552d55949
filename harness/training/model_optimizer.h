#ifndef HARNESS_TRAINING_MODEL_OPTIMIZER_H_
#define HARNESS_TRAINING_MODEL_OPTIMIZER_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "harness/model/parameters.h"
#include "harness/training/config.h"
#include "harness/training/optimizer.h"

namespace ablate {

struct ModelUpdate {
  int64_t step = 0;  // from 0
  double rate = 0;
  float* gradients = nullptr;  // laid out as the parameters, and overwritten
  double gradient_scale = 1;   // from clipping
  std::span<float> state;      // zeros at step 0
  int threads = 1;
};

// Updates all of a model's tensors: by the chosen optimizer those that it takes, and the rest by
// AdamW (Loshchilov and Hutter 2019), with bias correction, as in PyTorch.
class ModelOptimizer {
 public:
  // `parameters` must outlive it, and need not be initialised.
  ModelOptimizer(const TrainingConfig& config, const ParameterStore& parameters);

  // AdamW's first moments, its second moments, and then each other tensor's state.
  int64_t state_size() const { return state_size_; }

  // As Optimizer's, over all tensors.
  double flops() const;
  int64_t period() const;
  void BeforeGradient(int64_t step, std::span<float> state, int threads) const;

  void Apply(const ModelUpdate& update) const;

 private:
  struct Member {
    const ParameterStore::Entry* entry = nullptr;
    std::unique_ptr<Optimizer> optimizer;  // null for AdamW
    int64_t start = 0;                     // in the state
  };

  void ApplyOwn(const Member& member, const ModelUpdate& update) const;
  void ApplyAdamW(int64_t first, int64_t last, const ModelUpdate& update) const;

  TrainingConfig config_;
  const ParameterStore& parameters_;
  std::vector<Member> by_adamw_, by_own_;
  int64_t moments_size_ = 0;  // of each of AdamW's two
  int64_t state_size_ = 0;
};

}  // namespace ablate

#endif  // HARNESS_TRAINING_MODEL_OPTIMIZER_H_
