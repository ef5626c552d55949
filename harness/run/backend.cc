#include "harness/run/backend.h"

#include <vector>

#include "harness/training/inference.h"
#include "harness/training/learner.h"

namespace ablate {
namespace {

class Engine final : public Backend {
 public:
  Engine(Model& model, const TrainingConfig& training, Random noise, int threads)
      : learner_(model, training, noise, threads), inference_(model, threads, training.precision) {}

  void StartStep(int64_t step, const Batch& batch) override { loss_ = learner_.Step(step, batch); }
  double FinishStep() override { return loss_; }
  double gradient_norm() const override { return learner_.gradient_norm(); }
  bool trains_in_place() const override { return true; }
  std::span<float> optimizer_state() override { return learner_.optimizer_state(); }

  Predictions Predict(const Batch& batch) override { return inference_.Predict(batch); }
  std::vector<std::vector<int32_t>> Generate(const Batch& prompts, int64_t most_tokens,
                                             int32_t end_token) override {
    return inference_.Generate(prompts, most_tokens, end_token);
  }

 private:
  Learner learner_;
  Inference inference_;
  double loss_ = 0;
};

}  // namespace

std::unique_ptr<Backend> EngineBackend(Model& model, const TrainingConfig& training, Random noise,
                                       int threads) {
  return std::make_unique<Engine>(model, training, noise, threads);
}

}  // namespace ablate
