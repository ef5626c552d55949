#ifndef HARNESS_TRAINING_SCHEDULE_H_
#define HARNESS_TRAINING_SCHEDULE_H_

#include <cstdint>

#include "harness/training/config.h"

namespace ablate {

// The rate of step `step`, from 0: a linear rise to the peak, then the schedule's decay.
double LearningRate(const TrainingConfig& config, int64_t step);

}  // namespace ablate

#endif  // HARNESS_TRAINING_SCHEDULE_H_
