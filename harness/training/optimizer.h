#ifndef HARNESS_TRAINING_OPTIMIZER_H_
#define HARNESS_TRAINING_OPTIMIZER_H_

#include <cstdint>
#include <memory>
#include <span>

#include "harness/model/parameters.h"
#include "harness/training/config.h"

namespace ablate {

struct Update {
  int64_t step = 0;  // from 0
  double rate = 0;
  const float* gradients = nullptr;  // laid out as the parameters
  double gradient_scale = 1;         // from clipping
  std::span<float> state;            // zeros at step 0
  int threads = 1;
};

// A rule for changing parameters. All that it remembers is in Update::state.
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  virtual int64_t state_size() const = 0;
  virtual void Apply(const Update& update) const = 0;
};

// `parameters` must outlive it.
std::unique_ptr<Optimizer> MakeOptimizer(const TrainingConfig& config,
                                         const ParameterStore& parameters);

}  // namespace ablate

#endif  // HARNESS_TRAINING_OPTIMIZER_H_
