#ifndef HARNESS_CLI_TRAINED_MODELS_H_
#define HARNESS_CLI_TRAINED_MODELS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "harness/plan/cell.h"
#include "harness/run/run.h"

namespace ablate {

// Some runs of a results folder: one seed of each chosen row. Empty lists choose all.
struct RunChoice {
  std::string folder;
  std::vector<std::string> variants;
  std::vector<std::string> tasks;
  std::vector<std::string> sizes;
  std::optional<int64_t> seed;  // by default, the first
};

// A stored run that ended well.
struct StoredRun {
  const Cell& cell;
  const Setup& setup;
  const RunRecord& record;
  RunSpec spec;

  // With the weights that were scored. If those were not kept, the run is trained again, with a
  // warning if its score then differs, and then they are.
  absl::StatusOr<std::unique_ptr<Model>> TrainedModel() const;
};

// Shows `visit` each chosen run. FailedPrecondition if the code or the data has changed since.
absl::Status VisitStoredRuns(const RunChoice& asked,
                             absl::FunctionRef<absl::Status(const StoredRun&)> visit);

}  // namespace ablate

#endif  // HARNESS_CLI_TRAINED_MODELS_H_
