#include "harness/training/optimizer.h"

#include "harness/training/update_rules.h"

namespace ablate {

std::unique_ptr<Optimizer> MakeOptimizer(const TrainingConfig& config,
                                         const ParameterStore& parameters) {
  return config.optimizer == OptimizerKind::kAdamW ? MakeAdamW(config, parameters)
                                                   : MakeAdafactor(config, parameters);
}

}  // namespace ablate
