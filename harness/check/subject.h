#ifndef HARNESS_CHECK_SUBJECT_H_
#define HARNESS_CHECK_SUBJECT_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/check/outputs.h"
#include "harness/model/model.h"
#include "harness/tensor/arena.h"

namespace ablate::check {

enum class Mode : uint8_t { kEvaluation, kTraining };

// What a check found wrong, if anything.
using Fault = std::optional<std::string>;

// A model under test. Its own initial weights get noise added, since a branch that starts at zero
// would pass every check for nothing.
class Subject {
 public:
  static absl::StatusOr<std::unique_ptr<Subject>> Make(const ModelConfig& config,
                                                       const TaskShape& task);

  explicit Subject(std::unique_ptr<Model> model);
  Subject(std::unique_ptr<Model> model, std::span<const float> weights);  // with these, as they are

  // Batches of one `number` and length are the same for every model of this task.
  Batch Sample(int64_t number, int64_t max_length = kMaxSampleLength) const;

  // One for each row. `first_row` is where `batch` starts in a larger one.
  std::vector<Outputs> Observe(const Batch& batch, Mode mode, int64_t first_row = 0);

  // Inside a pass: the final states, the losses, any penalty and each auxiliary loss, with zeros at
  // padding and unscored places.
  std::vector<Tensor> Signals(const Batch& batch, Mode mode) const;

  static Context ContextFor(Mode mode, int64_t first_row = 0);

  const Model& model() const { return *model_; }
  const TaskShape& task() const { return model_->task(); }
  const ParameterStore& parameters() const { return model_->parameters(); }
  Arena& arena() { return arena_; }

 private:
  static constexpr int64_t kMaxSampleLength = 1025;

  void Randomize(double amount);

  std::unique_ptr<Model> model_;
  Arena arena_;
};

}  // namespace ablate::check

#endif  // HARNESS_CHECK_SUBJECT_H_
