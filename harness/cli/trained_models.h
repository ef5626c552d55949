#ifndef HARNESS_CLI_TRAINED_MODELS_H_
#define HARNESS_CLI_TRAINED_MODELS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "harness/model/model.h"
#include "harness/task/task.h"

namespace ablate {

// Some runs of a results folder: one seed of each chosen row. Empty lists choose all.
struct RunChoice {
  std::string folder;
  std::vector<std::string> variants;
  std::vector<std::string> tasks;
  std::optional<int64_t> seed;  // by default, the first
};

// Shows `visit` the trained model of each chosen run that ended well, with the name of its row.
// A run whose weights were not kept is trained again, to the same bits, and then they are.
// FailedPrecondition if the code or the data has changed since.
absl::Status VisitTrainedModels(
    const RunChoice& asked,
    absl::FunctionRef<void(const std::string& name, const Model&, const Task&)> visit);

}  // namespace ablate

#endif  // HARNESS_CLI_TRAINED_MODELS_H_
