#include "harness/sweep/run_files.h"

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "harness/run/run.h"
#include "results/store/store.h"

namespace ablate {

std::string CheckpointFolder(const SweepRequest& request, std::string_view id) {
  return absl::StrCat(request.out, "/checkpoints/", id);
}

std::string WeightsPath(const SweepRequest& request, std::string_view id) {
  return absl::StrCat(request.out, "/weights/", id, ".safetensors");
}

absl::StatusOr<RunRecord> LoadCurrentRecord(const SweepRequest& request, std::string_view id) {
  absl::StatusOr<RunRecord> record = ResultStore(request.out).LoadRecord(id);
  if (record.ok() && ForcedAt(*record) < request.forced_at) {
    return absl::NotFoundError("the record is from before --force");
  }
  return record;
}

bool IsFinished(const SweepRequest& request, std::string_view id, RunStatus status,
                bool with_weights) {
  if (status != RunStatus::kOk) return status == RunStatus::kDiverged;
  std::error_code error;
  return !with_weights || std::filesystem::exists(WeightsPath(request, id), error);
}

}  // namespace ablate
