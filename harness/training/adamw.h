#ifndef HARNESS_TRAINING_ADAMW_H_
#define HARNESS_TRAINING_ADAMW_H_

#include <cstdint>

#include "harness/training/optimizer.h"

namespace ablate {

// AdamW (Loshchilov and Hutter 2019) with bias correction, as in PyTorch. It also updates every
// tensor that the chosen optimizer does not take. Its state is the first moments, then the second.
class AdamW final : public Optimizer {
 public:
  AdamW(const ParameterStore::Entry& tensor, const TrainingConfig& config)
      : size_(tensor.shape.size()),
        beta1_(config.beta1),
        beta2_(config.beta2),
        epsilon_(config.epsilon * tensor.epsilon_factor) {}

  int64_t state_size() const override { return 2 * size_; }
  bool elementwise() const override { return true; }
  void Apply(const Update& update) const override;

 private:
  int64_t size_;
  double beta1_, beta2_, epsilon_;
};

}  // namespace ablate

#endif  // HARNESS_TRAINING_ADAMW_H_
