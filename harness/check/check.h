#ifndef HARNESS_CHECK_CHECK_H_
#define HARNESS_CHECK_CHECK_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/model/config.h"
#include "harness/task/batch.h"

namespace ablate {

struct CheckReport {
  std::vector<std::string> failures;  // "causality: output 3 changes with token 7 in training"
  std::vector<std::string> notes;     // worth telling, but no reason not to train
};

// Whether `model` is a valid model for a task of this shape; docs/checks.md lists what that means.
// `baseline`, which may be null, serves only for the note that both compute the same.
//
// It runs on the calling thread, gives the same report every time, and costs about as much as ten
// training steps. A model that cannot be built fails, so ask Model::Build first to tell n/a apart.
CheckReport CheckModel(const ModelConfig& model, const TaskShape& shape,
                       const ModelConfig* baseline);

// The same where no task is given: predicting tokens or, if the model cannot, a class. Errors are
// those of Model::Build.
absl::StatusOr<CheckReport> CheckOnStandardTask(const ModelConfig& model,
                                                const ModelConfig* baseline);

}  // namespace ablate

#endif  // HARNESS_CHECK_CHECK_H_
