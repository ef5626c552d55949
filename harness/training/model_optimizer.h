#ifndef HARNESS_TRAINING_MODEL_OPTIMIZER_H_
#define HARNESS_TRAINING_MODEL_OPTIMIZER_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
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

// How one tensor is updated.
struct UpdateRule {
  std::string_view optimizer;
  double rate_factor = 1;  // under muP
  double weight_decay = 0;
  double epsilon = 0;

  bool operator==(const UpdateRule&) const = default;
};

// Not for a tensor that is moved by sign.
UpdateRule UpdateRuleOf(const TrainingConfig& config, const ParameterStore::Entry& tensor);

// Updates all of a model's tensors: by the chosen optimizer those that it takes, and the rest by
// AdamW.
class ModelOptimizer {
 public:
  // `parameters` must outlive it, and need not be initialised.
  ModelOptimizer(const TrainingConfig& config, const ParameterStore& parameters);

  int64_t state_size() const { return state_size_; }

  // As Optimizer's, over all tensors.
  double flops() const;
  int64_t period() const;
  void BeforeGradient(int64_t step, std::span<float> state, int threads) const;

  void Apply(const ModelUpdate& update) const;

 private:
  // A tensor, or a piece of one.
  struct Piece {
    const ParameterStore::Entry* entry = nullptr;
    const Optimizer* optimizer = nullptr;
    int64_t first = 0, size = 0;              // in the tensor
    int64_t state_first = 0, state_size = 0;  // in the state
  };

  TrainingConfig config_;
  const ParameterStore& parameters_;
  std::vector<std::unique_ptr<Optimizer>> optimizers_;
  std::vector<Piece> pieces_;
  int64_t state_size_ = 0;
};

}  // namespace ablate

#endif  // HARNESS_TRAINING_MODEL_OPTIMIZER_H_
