#ifndef HARNESS_SWEEP_RUN_FILES_H_
#define HARNESS_SWEEP_RUN_FILES_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "harness/sweep/request.h"
#include "results/store/record.h"

namespace ablate {

// What a run leaves in the results folder. The checkpoint has a folder of its own, so that drafts
// left by a kill go with it.
std::string CheckpointFolder(const SweepRequest& request, std::string_view id);
std::string WeightsPath(const SweepRequest& request, std::string_view id);

// As ResultStore::LoadRecord, but NotFound for a record from before the request's `--force`.
absl::StatusOr<RunRecord> LoadCurrentRecord(const SweepRequest& request, std::string_view id);

// Whether there is no point in running it again: it ended well or diverged, and it left its
// weights if they are wanted.
bool IsFinished(const SweepRequest& request, std::string_view id, RunStatus status,
                bool with_weights);

}  // namespace ablate

#endif  // HARNESS_SWEEP_RUN_FILES_H_
