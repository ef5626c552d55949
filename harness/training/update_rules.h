#ifndef HARNESS_TRAINING_UPDATE_RULES_H_
#define HARNESS_TRAINING_UPDATE_RULES_H_

#include <memory>

#include "harness/training/optimizer.h"

// What MakeOptimizer chooses among.
namespace ablate {

std::unique_ptr<Optimizer> MakeAdamW(const TrainingConfig&, const ParameterStore&);
std::unique_ptr<Optimizer> MakeAdafactor(const TrainingConfig&, const ParameterStore&);

// Gains, biases and scalars do not decay.
inline double WeightDecay(const TrainingConfig& config, const Shape& shape) {
  return shape.rank() >= 2 ? config.weight_decay : 0;
}

}  // namespace ablate

#endif  // HARNESS_TRAINING_UPDATE_RULES_H_
