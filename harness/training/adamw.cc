#include "harness/training/adamw.h"

#include <cmath>

#include "harness/kernels/adamw.h"

namespace ablate {
namespace {

const bool kRegistered =
    RegisterOptimizer<AdamW>({.name = "adamw", .summary = "Adam with decoupled weight decay."});

}  // namespace

void AdamW::Apply(const Update& update) const {
  const double count = update.step + 1;
  kernels::AdamWStep step;
  step.beta1 = beta1_;
  step.beta2 = beta2_;
  step.root_correction = 1 / std::sqrt(1 - std::pow(beta2_, count));
  step.epsilon = epsilon_;
  step.step_size = update.rate / (1 - std::pow(beta1_, count));
  step.keep = 1 - update.rate * update.weight_decay;
  const size_t size = update.values.size();
  float* const mean = update.state.data();
  if (update.cautious_decay) {
    for (size_t i = 0; i < size; ++i) {
      const float next_mean = step.beta1 * mean[i] + (1 - step.beta1) * update.gradient[i];
      update.values[i] *= update.Decays(update.values[i], next_mean) ? step.keep : 1;
    }
    step.keep = 1;
  }
  kernels::AdamW(step, update.gradient.data(), size, update.values.data(), mean, mean + size);
}

}  // namespace ablate
