#ifndef RESULTS_STORE_RECORD_H_
#define RESULTS_STORE_RECORD_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/json.h"
#include "results/store/machine.h"

namespace ablate {

enum class RunStatus : uint8_t { kOk, kDiverged, kFailed };

// The scores on one split. A score that is not finite is stored as null and read back as NaN.
struct SplitScores {
  std::map<std::string, double> metrics;
  std::map<int64_t, double> by_length;  // the main metric
};

// FLOPs and seconds are those of training so far. A loss that was not measured is NaN.
struct CurvePoint {
  int64_t step = 0;
  double flops = 0;
  double seconds = 0;
  double training_loss = 0;
  double validation_loss = 0;
};

// What one run leaves. docs/formats.md describes the file.
struct RunRecord {
  // A hash of everything that decides the scores: 1 to 128 letters, digits, '-' or '_'.
  std::string id;

  // For people. Reports take their names from the plan, so renaming a variant retrains nothing.
  std::string task;
  std::string size;
  std::string variant;

  int64_t seed = 0;
  double learning_rate = 0;
  Json configuration;  // resolved: model, training and task
  std::string data_hash;
  std::map<std::string, std::string> source_hashes;  // by component or task kind

  RunStatus status = RunStatus::kOk;
  int64_t steps = 0;    // done; for a diverged run, the step at which it diverged
  std::string message;  // why it failed

  SplitScores validation;
  SplitScores test;  // a tuning run may leave it empty
  std::vector<CurvePoint> curve;

  int64_t parameters = 0;
  double flops_per_step = 0;
  int64_t peak_bytes = 0;
  double training_seconds = 0;
  double evaluation_seconds = 0;

  Machine machine;
  std::map<std::string, std::string> versions;  // "ablate", "numerics", "onednn", "compiler"
};

std::string SerializeRecord(const RunRecord& record);
absl::StatusOr<RunRecord> ParseRecord(std::string_view text);

// The time of one training step, measured while nothing else ran.
struct StepTiming {
  std::string id;  // a hash of what was timed, spelt like a record's id
  Machine machine;
  int64_t threads = 1;
  std::vector<double> step_ms;  // one for each repetition; reports show the median
};

std::string SerializeTiming(const StepTiming& timing);
absl::StatusOr<StepTiming> ParseTiming(std::string_view text);

}  // namespace ablate

#endif  // RESULTS_STORE_RECORD_H_
