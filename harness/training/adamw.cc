// AdamW (Loshchilov and Hutter 2019), with bias correction, as in PyTorch.

#include "harness/kernels/adamw.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "harness/kernels/platform.h"
#include "harness/training/update_rules.h"

namespace ablate {
namespace {

class AdamW final : public Optimizer {
 public:
  AdamW(const TrainingConfig& config, const ParameterStore& parameters)
      : config_(config), parameters_(parameters) {}

  int64_t state_size() const override { return 2 * parameters_.buffer_size(); }

  // Each thread takes an equal stretch of the buffer, whichever tensors lie in it.
  void Apply(const Update& update) const override {
    const int64_t lines = parameters_.buffer_size() / kCacheLineFloats;
    const int64_t stretch = (lines / update.threads + 1) * kCacheLineFloats;
    ParallelFor(update.threads, update.threads, [&](int64_t part, int) {
      ApplyBetween(part * stretch, (part + 1) * stretch, update);
    });
  }

 private:
  void ApplyBetween(int64_t first, int64_t last, const Update& update) const {
    const double count = update.step + 1;
    kernels::AdamWStep step = {
        .gradient_scale = static_cast<float>(update.gradient_scale),
        .beta1 = static_cast<float>(config_.beta1),
        .beta2 = static_cast<float>(config_.beta2),
        .epsilon = static_cast<float>(config_.epsilon),
        .step_size = static_cast<float>(update.rate / (1 - std::pow(config_.beta1, count))),
        .root_correction = static_cast<float>(1 / std::sqrt(1 - std::pow(config_.beta2, count)))};
    for (const ParameterStore::Entry& entry : parameters_.entries()) {
      const int64_t begin = std::max(first, entry.offset);
      const int64_t end = std::min(last, entry.offset + entry.shape.size());
      if (begin >= end) continue;
      step.keep = 1 - update.rate * WeightDecay(config_, entry.shape);
      kernels::AdamW(step, update.gradients + begin, end - begin, &parameters_.values()[begin],
                     &update.state[begin], &update.state[parameters_.buffer_size() + begin]);
    }
  }

  TrainingConfig config_;
  const ParameterStore& parameters_;
};

}  // namespace

std::unique_ptr<Optimizer> MakeAdamW(const TrainingConfig& config,
                                     const ParameterStore& parameters) {
  return std::make_unique<AdamW>(config, parameters);
}

}  // namespace ablate
