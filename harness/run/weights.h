#ifndef HARNESS_RUN_WEIGHTS_H_
#define HARNESS_RUN_WEIGHTS_H_

#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "harness/model/model.h"

namespace ablate {

// Files of tensors, in the safetensors format. Each is replaced atomically and holds a checksum, so
// a load gives DataLoss for one that has been damaged, and then changes nothing.

// One tensor for each parameter of an initialised model, under its name.
absl::Status SaveWeights(const Model& model, const std::string& path);

// Overwrites each parameter for which the file has a tensor of the same name and shape.
absl::Status LoadWeights(const std::string& path, Model& model);

// The parameters of `model` that LoadWeights would leave alone, given the weights of `source`.
// Neither need be initialised.
std::vector<std::string> ParametersNotIn(const Model& source, const Model& model);

// What a run needs in order to carry on, besides a note of where it was.
struct TrainingState {
  std::span<float> parameters;
  std::span<float> optimizer;
  std::span<float> best_parameters;  // empty unless the best step is to be scored
};

absl::Status SaveCheckpoint(TrainingState state, const std::string& note, const std::string& path);

// Fills `state`, if the file is sound and `accept` takes its note.
absl::Status LoadCheckpoint(const std::string& path,
                            absl::FunctionRef<bool(const std::string& note)> accept,
                            TrainingState state);

}  // namespace ablate

#endif  // HARNESS_RUN_WEIGHTS_H_
