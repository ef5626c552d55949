#ifndef HARNESS_GRAPH_TORCH_MODEL_H_
#define HARNESS_GRAPH_TORCH_MODEL_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/model/model.h"
#include "harness/training/config.h"

namespace ablate {

// A model as one file of PyTorch; docs/pytorch.md describes it.
struct TorchModel {
  struct Weight {
    std::string name;  // in the state_dict
    const ParameterStore::Entry* entry = nullptr;
    bool transposed = false;
  };

  std::string source;
  std::vector<Weight> weights;  // the trained ones in the store's order, then the frozen
};

// `model` need not be initialised, and must outlive the result. `training` gives the parameter
// groups, and `title` the file's first line. InvalidArgument names what has no form in PyTorch.
absl::StatusOr<TorchModel> WriteTorchModel(const Model& model, const TrainingConfig& training,
                                           std::string_view title);

// An initialised model's state_dict, as the content of a safetensors file.
std::string EncodeTorchWeights(const TorchModel& written, const Model& model);

}  // namespace ablate

#endif  // HARNESS_GRAPH_TORCH_MODEL_H_
