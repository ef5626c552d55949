#ifndef HARNESS_TRAINER_TORCH_AGREEMENT_H_
#define HARNESS_TRAINER_TORCH_AGREEMENT_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "harness/model/config.h"
#include "harness/task/batch.h"
#include "harness/trainer/torch/torch_backend.h"

namespace ablate {

// How far the model in PyTorch is from ours. A difference is infinite if either gives NaN.
struct Disagreement {
  // The greatest difference in a tensor, as a share of its largest number. For a gradient that is
  // nearly zero, the share is of a hundredth of the largest number in any.
  double scores = 0, objective = 0, gradient = 0;

  // The same by the tensors' lengths, which a few units on the other side of a kink barely change.
  double gradient_length = 0;
  std::string worst_tensor;
};

// On a padded random batch with perturbed weights, in fp32: the scores in evaluation, and the
// objective and its gradient in training. `sample` chooses the batch.
absl::StatusOr<Disagreement> CompareWithTorch(TorchHost& host, const std::string& device,
                                              const ModelConfig& config, const TaskShape& task,
                                              int64_t sample);

}  // namespace ablate

#endif  // HARNESS_TRAINER_TORCH_AGREEMENT_H_
