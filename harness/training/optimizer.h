#ifndef HARNESS_TRAINING_OPTIMIZER_H_
#define HARNESS_TRAINING_OPTIMIZER_H_

#include <cstdint>
#include <memory>
#include <source_location>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "base/registry.h"
#include "harness/config/options.h"
#include "harness/model/parameters.h"
#include "harness/training/config.h"

// All that an optimizer or a learning-rate schedule needs.
namespace ablate {

// One step's work on one tensor.
struct Update {
  int64_t step = 0;         // from 0
  double rate = 0;          // as scheduled
  double weight_decay = 0;  // 0 for gains and biases
  bool cautious_decay = false;
  std::span<float> values;
  std::span<float> gradient;  // clipped, and the optimizer's to overwrite
  std::span<float> state;     // zeros at step 0

  // Cautious decay (Chen et al. 2025) spares a weight that the step moves away from zero.
  bool Decays(float value, float direction) const {
    return !cautious_decay || value * direction >= 0;
  }

  // values = (1 - rate · weight_decay) · values - size · direction
  void Descend(std::span<const float> direction, float size) const {
    const float keep = 1 - rate * weight_decay;
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = (Decays(values[i], direction[i]) ? keep : 1) * values[i] - size * direction[i];
    }
  }
};

// A rule for changing one tensor. All that it remembers is in Update::state, which checkpoints
// hold, and it works on the calling thread: so a run resumes to the same bits at any thread count.
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  // A subclass hides this to choose its tensors. The others get AdamW.
  static bool Takes(const ParameterStore::Entry& /*tensor*/) { return true; }

  virtual int64_t state_size() const = 0;  // in floats
  virtual void Apply(const Update& update) const = 0;

  // Between steps, `values` are the weights that would be scored. This may move them to where the
  // step's gradient is to be taken.
  virtual void BeforeGradient(int64_t /*step*/, std::span<float> /*values*/,
                              std::span<float> /*state*/) const {}

  // Of its matrix products and factorizations in the average step.
  virtual double flops() const { return 0; }

  // The steps after which its work repeats. A time budget measures whole periods.
  virtual int64_t period() const { return 1; }

  // Under muP a matrix's rate falls as this power of its fan-in: the power by which the spectral
  // norm of a step would grow. It is 1 for steps like Adam's.
  virtual double WidthExponent() const { return 1; }
  // If it treats each value by itself, threads share a large tensor: an Update then holds a piece
  // of it, with a part of the state in proportion.
  virtual bool elementwise() const { return false; }
};

struct OptimizerKind {
  std::string_view name;
  std::string_view summary;
  std::vector<OptionSpec> options;
  void (*defaults)(TrainingConfig&) = nullptr;  // its own, for keys that a suite leaves out

  // The keys and options that decay an average of the gradient; unless listed, beta2 decays one of
  // its square. Short runs lower their defaults (docs/optimizers.md).
  std::vector<std::string_view> momenta = {"beta1"};

  // Set on registration.
  bool (*takes)(const ParameterStore::Entry&) = nullptr;
  std::unique_ptr<Optimizer> (*make)(const ParameterStore::Entry&, const TrainingConfig&) = nullptr;
  std::string_view source_file;
};

struct ScheduleKind {
  std::string_view name;
  std::string_view summary;
  std::vector<OptionSpec> options;

  // The share of the peak rate at `step`, which is at least `warmup`, the steps of the linear rise.
  double (*share)(const TrainingConfig&, double step, double warmup) = nullptr;

  std::string_view source_file;  // set on registration
};

// The registered kinds that `config` names.
const OptimizerKind& OptimizerOf(const TrainingConfig& config);
const ScheduleKind& ScheduleOf(const TrainingConfig& config);

// Registers T, an Optimizer that is constructed for each tensor from (const ParameterStore::Entry&,
// const TrainingConfig&), and finds its options in config.optimizer.options. At namespace scope:
//   const bool kRegistered = RegisterOptimizer<Lion>({.name = "lion", .summary = "..."});
template <typename T>
bool RegisterOptimizer(OptimizerKind kind,
                       std::source_location where = std::source_location::current()) {
  kind.takes = T::Takes;
  kind.make = [](const ParameterStore::Entry& tensor,
                 const TrainingConfig& config) -> std::unique_ptr<Optimizer> {
    return std::make_unique<T>(tensor, config);
  };
  return Registry<OptimizerKind>::Add(std::move(kind), where);
}

// Its options are in config.schedule.options.
inline bool RegisterSchedule(ScheduleKind kind,
                             std::source_location where = std::source_location::current()) {
  return Registry<ScheduleKind>::Add(std::move(kind), where);
}

}  // namespace ablate

#endif  // HARNESS_TRAINING_OPTIMIZER_H_
