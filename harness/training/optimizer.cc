#include "harness/training/optimizer.h"

#include "absl/log/die_if_null.h"

namespace ablate {

const OptimizerKind& OptimizerOf(const TrainingConfig& config) {
  return *ABSL_DIE_IF_NULL(Registry<OptimizerKind>::Find(config.optimizer.kind));
}

const ScheduleKind& ScheduleOf(const TrainingConfig& config) {
  return *ABSL_DIE_IF_NULL(Registry<ScheduleKind>::Find(config.schedule.kind));
}

}  // namespace ablate
