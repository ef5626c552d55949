#ifndef HARNESS_TRAINING_COST_H_
#define HARNESS_TRAINING_COST_H_

#include <cstdint>

#include "harness/model/model.h"
#include "harness/task/batch.h"
#include "harness/training/config.h"

namespace ablate {

struct Cost {
  int64_t parameters = 0;
  double flops_per_step = 0;  // three times the forward products', and the optimizer's
  double optimizer_flops = 0;
  int64_t peak_bytes = 0;  // parameters, gradients, optimizer state and activations
};

// What a training step on `batch` costs, found by a shape-only pass through the model's own code.
// The model need not be initialised, and nothing of its size is allocated.
Cost EstimateCost(const Model& model, const TrainingConfig& config, const Batch& batch,
                  int threads);

}  // namespace ablate

#endif  // HARNESS_TRAINING_COST_H_
