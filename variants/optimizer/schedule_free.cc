// Schedule-free AdamW (Defazio et al. 2024). The gradient g is taken at y = β₁ x + (1 - β₁) z:
//   z -= rate · (g / (√v̂ + ε) + weight_decay · y), with v̂ as in Adam
//   x += c · (z - x), where c is this step's share of the sum of rate² so far
// x, the average of z, is what is scored. It takes the place of a decaying schedule.

#include <algorithm>
#include <cmath>
#include <cstring>

#include "harness/training/optimizer.h"

namespace ablate {
namespace {

class ScheduleFree final : public Optimizer {
 public:
  ScheduleFree(const ParameterStore::Entry& tensor, const TrainingConfig& config)
      : size_(tensor.shape.size()),
        beta1_(config.beta1),
        beta2_(config.beta2),
        epsilon_(config.epsilon) {}

  // x, z, v, and the sum of rate² as a double.
  int64_t state_size() const override { return 3 * size_ + 2; }

  void BeforeGradient(int64_t step, std::span<float> values,
                      std::span<float> state) const override {
    float* const x = state.data();
    float* const z = x + size_;
    std::ranges::copy(values, x);
    if (step == 0) std::ranges::copy(values, z);
    const float toward_z = 1 - beta1_;
    for (int64_t i = 0; i < size_; ++i) values[i] += toward_z * (z[i] - x[i]);
  }

  void Apply(const Update& update) const override {
    const float* const x = update.state.data();
    float* const z = &update.state[size_];
    float* const v = z + size_;
    const float share = AddRate(update.rate, v + size_);
    const float correction = 1 / (1 - std::pow(beta2_, update.step + 1));
    const float fresh = 1 - beta2_;
    const float rate = update.rate;
    const float decay = update.weight_decay;
    const std::span<float> direction = update.gradient;
    for (int64_t i = 0; i < size_; ++i) {
      v[i] += fresh * (direction[i] * direction[i] - v[i]);
      direction[i] /= std::sqrt(v[i] * correction) + epsilon_;
    }
    for (int64_t i = 0; i < size_; ++i) {
      const float y = update.values[i];
      z[i] -= rate * (direction[i] + (update.Decays(y, direction[i]) ? decay * y : 0));
      update.values[i] = x[i] + share * (z[i] - x[i]);
    }
  }

 private:
  // Adds rate² to the sum that is stored at `place`, and returns its share.
  static double AddRate(double rate, float* place) {
    double sum = 0;
    std::memcpy(&sum, place, sizeof sum);
    sum += rate * rate;
    std::memcpy(place, &sum, sizeof sum);
    return sum > 0 ? rate * rate / sum : 0;
  }

  int64_t size_;
  double beta1_, beta2_;
  float epsilon_;
};

const bool kRegistered = RegisterOptimizer<ScheduleFree>(
    {.name = "schedule_free",
     .summary = "AdamW at a constant rate, scored at a running average of its weights.",
     .defaults = [](TrainingConfig& config) {
       config.schedule = {"constant"};
       config.beta2 = 0.999;
     }});

}  // namespace
}  // namespace ablate
