#ifndef HARNESS_RUN_BACKEND_H_
#define HARNESS_RUN_BACKEND_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "absl/status/status.h"
#include "base/random.h"
#include "harness/model/model.h"
#include "harness/task/predictor.h"
#include "harness/training/config.h"

namespace ablate {

// What takes a run's steps and makes its predictions: our engine, or another that holds the same
// model. It starts from the model's weights, and may keep its own copy of them.
class Backend : public Predictor {
 public:
  enum class State : bool { kWeights, kWeightsAndOptimizer };

  // Before a run's first step, for work such as compiling that should not count as training time.
  virtual void WarmUp(const Batch&) {}

  // Between the two, the caller may prepare the next batch. The second is as Learner::Step.
  virtual void StartStep(int64_t step, const Batch& batch) = 0;
  virtual double FinishStep() = 0;
  virtual double gradient_norm() const = 0;  // of that step, before clipping

  // Whether the model's own weights are always up to date, so that looking inside it is cheap.
  virtual bool trains_in_place() const { return false; }

  // Fetch brings the model's weights, and perhaps optimizer_state(), up to date. Send does the
  // reverse.
  virtual void Fetch(State) {}
  virtual void Send(State) {}
  virtual std::span<float> optimizer_state() = 0;

  // Once this is an error it stays so, and no result since then means anything.
  virtual absl::Status status() const { return absl::OkStatus(); }
};

using BackendMaker = std::function<std::unique_ptr<Backend>(Model&, const TrainingConfig&,
                                                            Random noise, int threads)>;

// `noise` drives dropout.
std::unique_ptr<Backend> EngineBackend(Model& model, const TrainingConfig& training, Random noise,
                                       int threads);

}  // namespace ablate

#endif  // HARNESS_RUN_BACKEND_H_
