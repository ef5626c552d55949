#ifndef RESULTS_STORE_STORE_H_
#define RESULTS_STORE_STORE_H_

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "results/store/plan.h"
#include "results/store/record.h"

namespace ablate {

// A results folder. Every write replaces one file atomically and takes no lock, so processes on
// many hosts may share the folder. It owns plan.json, plans/, records/, replaced/ and timings/.
//
// A load gives NotFound for what was never stored, DataLoss for a damaged file, and
// FailedPrecondition for one in a newer format. Errors name the file.
class ResultStore {
 public:
  explicit ResultStore(std::string folder) : folder_(std::move(folder)) {}

  const std::string& folder() const { return folder_; }

  // What a run leaves beside its record. Its checkpoint has a folder of its own, so that drafts
  // left by a kill go with it.
  std::string CheckpointFolder(const std::string& id) const {
    return folder_ + "/checkpoints/" + id;
  }
  std::string WeightsPath(const std::string& id) const {
    return folder_ + "/weights/" + id + ".safetensors";
  }
  std::string ProgramFolder(const std::string& id) const { return folder_ + "/external/" + id; }
  std::string CodeFolder() const { return folder_ + "/code.git"; }  // what the judge has seen
  std::string LogPath(const std::string& id) const { return ProgramFolder(id) + "/log.txt"; }

  // A record that this one replaces is kept under replaced/.
  absl::Status SaveRecord(const RunRecord& record) const;
  absl::StatusOr<RunRecord> LoadRecord(std::string_view id) const;
  absl::Status RetireRecord(std::string_view id) const;  // moves it to replaced/

  absl::Status SaveTiming(const StepTiming& timing) const;
  absl::StatusOr<StepTiming> LoadTiming(std::string_view id, const Machine& machine) const;
  // One for each machine type that has a sound timing of `id`.
  std::vector<StepTiming> LoadTimings(std::string_view id) const;

  // Shards that share a folder each know only the rates that they tuned. Each passes its own
  // `part`, such as "2-of-4", and LoadPlan joins the latest plan with the other parts of it.
  absl::Status SavePlan(const StoredPlan& plan, std::string_view part = "") const;
  absl::StatusOr<StoredPlan> LoadPlan() const;
  absl::StatusOr<std::string> KeepCopyOfPlan() const;  // under replaced/; gives its path

  // For `report --all`: a plan that is about to be replaced by one that lacks some of its rows.
  absl::Status KeepEarlierPlan(const StoredPlan& plan) const;
  std::vector<absl::StatusOr<StoredPlan>> LoadEarlierPlans() const;  // the latest first
  std::vector<std::string> RecordIds() const;

 private:
  std::string folder_;
};

}  // namespace ablate

#endif  // RESULTS_STORE_STORE_H_
