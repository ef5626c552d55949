#ifndef HARNESS_RUN_RUN_H_
#define HARNESS_RUN_RUN_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/model/model.h"
#include "harness/probe/registry.h"
#include "harness/run/backend.h"
#include "harness/task/task.h"
#include "harness/training/config.h"
#include "results/store/record.h"

namespace ablate {

// The learning curve has a point at step 0 and at the end of each interval.
inline constexpr int64_t kCurveIntervals = 10;

// One variant on one task with one seed and learning rate.
struct RunSpec {
  const Task* task = nullptr;
  ModelConfig model;
  TaskShape shape;  // the task's, perhaps with a greater max_length
  TrainingConfig training;
  std::vector<Probe> probes;  // made only where the test split is scored
  int64_t seed = 0;
  int64_t init_seed = 0;       // varies the initial weights alone
  Split split = Split::kTest;  // the one that is scored
  int threads = 1;
  BackendMaker backend = EngineBackend;
  // Given the weights that were scored, says what makes them invalid, if anything does.
  std::function<std::optional<std::string>(const Model&)> check;

  // Paths, each of which may be empty.
  std::string initial_weights;
  std::string final_weights;
  std::string checkpoint;  // read if it exists; the caller removes it once the record is safe
  double checkpoint_seconds = 60;
};

// In a record's configuration: the time of the `--force` that asked for the run, or 0.
inline constexpr std::string_view kForcedKey = "forced_at";
int64_t ForcedAt(const RunRecord& record);

// How a run talks to its owner.
struct RunHooks {
  // Called after each step and each batch of evaluation, with the share of the steps that is done.
  // False stops the run, which saves a checkpoint and returns Cancelled.
  std::function<bool(double share)> keep_going = [](double) { return true; };
  std::function<void(const std::vector<CurvePoint>&)> on_curve = [](const auto&) {};  // as it grows
  std::function<void(std::string_view)> warn = [](std::string_view) {};
};

// The model as the run begins.
absl::StatusOr<std::unique_ptr<Model>> StartingModel(const RunSpec& spec);

// Trains and scores. `record` says what the run is, and comes back with how it went. With our
// engine the scores have the same bits however often the run was stopped, and at any number of
// threads.
absl::StatusOr<RunRecord> ExecuteRun(const RunSpec& spec, RunRecord record,
                                     const RunHooks& hooks = {});

// The first training batches of a fixed seed, for estimates of cost.
std::vector<Batch> SampleBatches(const Task& task, int64_t rows, int64_t count);

}  // namespace ablate

#endif  // HARNESS_RUN_RUN_H_
