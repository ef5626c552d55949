// Lion (Chen et al. 2023): w -= rate · sign(β₁ m + (1 - β₁) g), and then m = β₂ m + (1 - β₂) g.
// Every weight moves by the whole rate, so it wants a rate 3 to 10 times below AdamW's, and a
// weight decay as many times above.

#include "harness/training/optimizer.h"

namespace ablate {
namespace {

class Lion final : public Optimizer {
 public:
  Lion(const ParameterStore::Entry& tensor, const TrainingConfig& config)
      : size_(tensor.shape.size()), beta1_(config.beta1), beta2_(config.beta2) {}

  int64_t state_size() const override { return size_; }

  void Apply(const Update& update) const override {
    for (int64_t i = 0; i < size_; ++i) {
      const float g = update.gradient[i];
      const float blend = beta1_ * update.state[i] + (1 - beta1_) * g;
      update.state[i] = beta2_ * update.state[i] + (1 - beta2_) * g;
      update.gradient[i] = (blend > 0 ? 1.0F : 0.0F) - (blend < 0 ? 1.0F : 0.0F);
    }
    update.Descend(update.gradient, update.rate);
  }

 private:
  int64_t size_;
  float beta1_, beta2_;
};

const bool kRegistered = RegisterOptimizer<Lion>({.name = "lion",
                                                  .summary = "Steps by the sign of the momentum.",
                                                  .defaults =
                                                      [](TrainingConfig& config) {
                                                        config.learning_rate = 1e-3;
                                                        config.beta2 = 0.99;
                                                        config.weight_decay = 0.3;
                                                      },
                                                  .momenta = {"beta1", "beta2"}});

}  // namespace
}  // namespace ablate
