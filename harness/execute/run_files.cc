#include "harness/execute/run_files.h"

#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "harness/run/run.h"
#include "results/store/store.h"

namespace ablate {

absl::StatusOr<RunRecord> LoadCurrentRecord(const SweepOptions& options, std::string_view id) {
  absl::StatusOr<RunRecord> record = options.store().LoadRecord(id);
  if (!record.ok() || ForcedAt(*record) >= options.forced_at) return record;
  return absl::NotFoundError("the record is from before --force");
}

bool IsFinished(const SweepOptions& options, std::string_view id, bool with_weights) {
  const absl::StatusOr<RunRecord> record = LoadCurrentRecord(options, id);
  if (!record.ok() || record->status == RunStatus::kFailed) return false;
  return record->status != RunStatus::kOk || !with_weights ||
         access(options.store().WeightsPath(std::string(id)).c_str(), F_OK) == 0;
}

RunRecord SaveFailure(const SweepOptions& options, RunRecord blank, RunStatus status,
                      std::string_view cause) {
  blank.status = status;
  blank.message = cause;
  const std::string log = options.store().LogPath(blank.id);
  if (access(log.c_str(), F_OK) == 0) absl::StrAppend(&blank.message, " (log: ", log, ")");
  // If it cannot be saved, the caller still tells of it, and the run stays missing.
  if (!IsFinished(options, blank.id, false)) options.store().SaveRecord(blank).IgnoreError();
  return blank;
}

}  // namespace ablate
