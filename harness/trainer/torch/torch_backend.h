#ifndef HARNESS_TRAINER_TORCH_TORCH_BACKEND_H_
#define HARNESS_TRAINER_TORCH_TORCH_BACKEND_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "harness/run/backend.h"
#include "harness/suite/suite.h"
#include "harness/tensor/pages.h"
#include "harness/trainer/torch/python_processes.h"

namespace ablate {

// Processes that serve one backend after another, since PyTorch takes seconds to start.
class TorchHost {
 public:
  // Those that it has, if they are as many and have not failed.
  absl::StatusOr<PythonProcesses*> Processes(int64_t count, int threads);

 private:
  std::unique_ptr<PythonProcesses> processes_;
  int threads_ = 0;
};

// The parts in which a batch is differentiated: training.shards, or more so that each process has
// as many.
int64_t PartsOfBatch(const TrainingConfig& training, const TrainerChoice& choice);

// Why PyTorch cannot train in this way, if it cannot.
absl::Status CheckTrainable(const TrainingConfig& training, const TrainerChoice& choice);

// The model as `--format torch` writes it, in the host's processes. A host has one at a time.
class TorchBackend final : public Backend {
 public:
  struct Setup {
    TrainerChoice choice;
    int threads = 1;
    std::string version;  // that PyTorch must have, if not empty
  };

  TorchBackend(TorchHost& host, const Setup& setup, Model& model, const TrainingConfig& training,
               Random noise);

  void WarmUp(const Batch& batch) override;
  void StartStep(int64_t step, const Batch& batch) override;
  double FinishStep() override;
  double gradient_norm() const override { return gradient_norm_; }
  void Fetch(State state) override;
  void Send(State state) override;
  std::span<float> optimizer_state() override { return optimizer_state_.floats(); }
  absl::Status status() const override {
    return python_ == nullptr ? not_started_ : python_->status();
  }

  Predictions Predict(const Batch& batch) override;
  std::vector<std::vector<int32_t>> Generate(const Batch& prompts, int64_t most_tokens,
                                             int32_t end_token) override;

  // For comparing it with our engine: in evaluation the scores at the scored places, and in
  // training with steady noise the objective and its gradient, laid out as the parameters.
  double Examine(const Batch& batch, double progress, std::span<float> scores,
                 std::span<float> gradient);

 private:
  absl::Status Open(TorchHost& host, const Setup& setup);
  void Ask(Json request, const Batch& batch);
  Json Answer(std::vector<ReceivedArray> arrays = {});

  Model& model_;
  TrainingConfig training_;
  Random noise_;
  PythonProcesses* python_ = nullptr;
  absl::Status not_started_;
  Pages optimizer_state_;
  double gradient_norm_ = 0;
};

}  // namespace ablate

#endif  // HARNESS_TRAINER_TORCH_TORCH_BACKEND_H_
