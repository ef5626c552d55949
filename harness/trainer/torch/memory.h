#ifndef HARNESS_TRAINER_TORCH_MEMORY_H_
#define HARNESS_TRAINER_TORCH_MEMORY_H_

#include <cstdint>

#include "harness/model/model.h"
#include "harness/training/config.h"

namespace ablate {

// A forecast of the most that PyTorch allocates in one process, which takes `part` of a batch at a
// time. It adds up the tensors that each op of the model's graph keeps for its gradient.
int64_t ForecastTorchBytes(const Model& model, const TrainingConfig& training, const Batch& part,
                           bool compiled);

}  // namespace ablate

#endif  // HARNESS_TRAINER_TORCH_MEMORY_H_
