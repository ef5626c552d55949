#ifndef HARNESS_EXECUTE_RUN_FILES_H_
#define HARNESS_EXECUTE_RUN_FILES_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "harness/execute/options.h"
#include "results/store/record.h"

namespace ablate {

// As ResultStore::LoadRecord, but NotFound for a record from before `--force`.
absl::StatusOr<RunRecord> LoadCurrentRecord(const SweepOptions& options, std::string_view id);

// Whether its record holds a result, and it left its weights if they are wanted.
bool IsFinished(const SweepOptions& options, std::string_view id, bool with_weights);

// Saves `blank` as a failure, unless a result is stored: the run may have been repeated only for
// its weights. Returns what it would save.
RunRecord SaveFailure(const SweepOptions& options, RunRecord blank, RunStatus status,
                      std::string_view cause);

}  // namespace ablate

#endif  // HARNESS_EXECUTE_RUN_FILES_H_
