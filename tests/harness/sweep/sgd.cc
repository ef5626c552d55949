// A user's own optimizer and schedule, as in docs/optimizers.md.

#include "harness/training/optimizer.h"

namespace ablate {
namespace {

class Sgd final : public Optimizer {
 public:
  Sgd(const ParameterStore::Entry& tensor, const TrainingConfig& config)
      : size_(tensor.shape.size()), momentum_(config.optimizer.options.Real("momentum")) {}

  int64_t state_size() const override { return size_; }

  void Apply(const Update& update) const override {
    for (int64_t i = 0; i < size_; ++i) {
      update.state[i] = momentum_ * update.state[i] + update.gradient[i];
    }
    update.Descend(update.state, update.rate);
  }

 private:
  int64_t size_;
  double momentum_;
};

double Linear(const TrainingConfig& config, double step, double warmup) {
  return (config.steps - step) / (config.steps - warmup);
}

const bool kRegistered =
    RegisterOptimizer<Sgd>(
        {.name = "sgd",
         .summary = "Gradient descent with momentum.",
         .options = {{"momentum", OptionType::kReal, "0.9", "The share that is kept.", 0, 1}}}) &&
    RegisterSchedule({.name = "linear", .summary = "A straight line to zero.", .share = Linear});

}  // namespace
}  // namespace ablate
