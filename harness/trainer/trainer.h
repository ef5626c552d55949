#ifndef HARNESS_TRAINER_TRAINER_H_
#define HARNESS_TRAINER_TRAINER_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/registry.h"
#include "harness/plan/study.h"
#include "harness/run/pace.h"
#include "harness/run/run.h"
#include "results/store/store.h"

namespace ablate {

// What a command tells its trainer.
struct TrainerOptions {
  std::string out;  // the results folder
  int64_t threads = 1;
  double checkpoint_seconds = 60;
  int64_t forced_at = 0;  // the time of `--force`, in microseconds since 1970; 0 without it
  // What followed `--`. It travels only on command lines, so that no file can make us run anything.
  std::vector<std::string> program;
  // The version of the user's code to run, from the results folder. Empty for what the suite says.
  std::string stored_tree;

  ResultStore store() const { return ResultStore(out); }
};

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

// What the checks found of a model.
struct CheckResult {
  std::vector<std::string> failures;
  std::vector<std::string> notes;

  void VisitFields(auto& field) {
    field("failures", failures);
    field("notes", notes);
  }
};

// What turns a candidate into a score. InspectTasks and CommandOf are called in the command's own
// process, and the rest in workers.
class Trainer {
 public:
  virtual ~Trainer() = default;

  // Fills in each task of the study, or refuses it as bad input.
  virtual absl::Status InspectTasks() = 0;
  // For a forecast: the command that trains it, if there is one.
  virtual std::vector<std::string> CommandOf(const Candidate&) const { return {}; }

  // FailedPrecondition means that it has no meaning on its task.
  virtual absl::StatusOr<ModelSummary> Describe(const Candidate& candidate) = 0;
  // Gives the record, which the caller saves. Cancelled if `hooks` stopped the run.
  virtual absl::StatusOr<RunRecord> Train(const Candidate& candidate, TrainingJob job,
                                          const RunHooks& hooks) = 0;

  // What takes the candidate's steps, if the trainer keeps models. It must not outlive the trainer.
  virtual BackendMaker BackendOf(const Candidate&) { return EngineBackend; }

  // These are asked only of a trainer that keeps models. TimeSteps gives each one's repetitions, in
  // ms.
  virtual absl::StatusOr<CheckResult> Check(const Candidate&, bool /*with_baseline*/) {
    return NoModel();
  }
  virtual absl::StatusOr<Pace> MeasureRun(const Candidate&, double /*flops_per_step*/) {
    return NoModel();
  }
  virtual absl::StatusOr<std::vector<std::vector<double>>> TimeSteps(
      const std::vector<const Candidate*>&, int /*threads*/) {
    return NoModel();
  }

 private:
  static absl::Status NoModel() { return absl::UnimplementedError("this trainer keeps no model"); }
};

struct TrainerKind {
  std::string_view name;  // that of the task kind which calls for it, or the suite's `trainer`
  Capabilities can;
  // Whether it trains inside its worker. One that starts a program is taken to need the whole
  // machine, and may be silent for hours.
  bool in_process = false;
  bool is_repeatable = false;  // whether an id gives the same record on every machine of one type
  std::string (*engine)() = nullptr;  // as StoredPlan::engine
  absl::StatusOr<ResolvedSuite> (*resolve)(Suite) = nullptr;
  std::unique_ptr<Trainer> (*make)(Study&, const TrainerOptions&) = nullptr;
  std::string_view source_file;  // set on registration
};

// Call at namespace scope.
inline bool RegisterTrainer(TrainerKind kind,
                            std::source_location where = std::source_location::current()) {
  return Registry<TrainerKind>::Add(kind, where);
}

// Where some sizes name a trainer, that one, which leaves the others to ours.
const TrainerKind& TrainerOf(const Suite& suite);

// The suite's rows, as its trainer resolves them.
absl::StatusOr<std::unique_ptr<Study>> PlanStudy(absl::StatusOr<Suite> suite);

}  // namespace ablate

#endif  // HARNESS_TRAINER_TRAINER_H_
