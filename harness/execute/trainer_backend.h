#ifndef HARNESS_EXECUTE_TRAINER_BACKEND_H_
#define HARNESS_EXECUTE_TRAINER_BACKEND_H_

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "harness/plan/cell.h"
#include "harness/run/run.h"
#include "results/store/record.h"

namespace ablate {

// A run as its trainer gets it. The record is blank, and says what the run is.
struct TrainingJob {
  int64_t steps = 0;
  bool scores_validation = false;
  bool keep_weights = false;
  std::string pretraining_id;
  RunRecord record;

  void VisitFields(auto& field) {
    field("steps", steps);
    field("scores_validation", scores_validation);
    field("keep_weights", keep_weights);
    field("pretraining_id", pretraining_id);
    field("record", record);
  }
};

// What turns a candidate into a score: our own engine, or the user's program.
class TrainerBackend {
 public:
  virtual ~TrainerBackend() = default;

  // Fills in each task of the study, or refuses it as bad input.
  virtual absl::Status InspectTasks() = 0;

  // The rest is called in workers. FailedPrecondition means that it has no meaning on its task.
  virtual absl::StatusOr<ModelSummary> Describe(const Candidate& candidate) = 0;

  // Gives the record, which the caller saves. Cancelled if `hooks` stopped the run.
  virtual absl::StatusOr<RunRecord> Train(const Candidate& candidate, TrainingJob job,
                                          const RunHooks& hooks) = 0;
};

}  // namespace ablate

#endif  // HARNESS_EXECUTE_TRAINER_BACKEND_H_
