#ifndef HARNESS_SWEEP_STORED_RUNS_H_
#define HARNESS_SWEEP_STORED_RUNS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "harness/execute/listener.h"
#include "harness/plan/row.h"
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
  const Row& row;
  const RowConfig& config;
  const RunRecord& record;
  RunSpec spec;
  bool code_changed = false;  // or the data, since it was trained

  // With the weights that were scored. If those were not kept, the run is trained again, with a
  // warning if its score then differs, and then they are. Kept weights that were trained by other
  // code must still give their score.
  absl::StatusOr<std::unique_ptr<Model>> TrainedModel() const;
};

// Shows `visit` each chosen run. FailedPrecondition if one would have to be trained again, and its
// components or its data have changed since.
absl::Status VisitStoredRuns(const RunChoice& asked, SweepListener& listener,
                             absl::FunctionRef<absl::Status(const StoredRun&)> visit);

}  // namespace ablate

#endif  // HARNESS_SWEEP_STORED_RUNS_H_
