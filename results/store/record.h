#ifndef RESULTS_STORE_RECORD_H_
#define RESULTS_STORE_RECORD_H_

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/json.h"
#include "results/store/machine.h"
#include "results/store/traces.h"

namespace ablate {

// A user's own trainer may call its model invalid, as the checks do for ours.
enum class RunStatus : uint8_t { kOk, kDiverged, kFailed, kInvalid };
inline constexpr std::array<std::string_view, 4> kRunStatusNames = {"ok", "diverged", "failed",
                                                                    "invalid"};

// The scores on one split. A score that is not finite is stored as null and read back as NaN.
struct SplitScores {
  std::map<std::string, double> metrics;
  std::map<int64_t, double> by_length;  // the main metric

  void VisitFields(auto& field) {
    field("metrics", metrics);
    field("by_length", by_length);
  }
};

// FLOPs and seconds are those of training so far. A loss that was not measured is NaN.
struct CurvePoint {
  int64_t step = 0;
  double flops = 0;
  double seconds = 0;
  double training_loss = 0;
  double validation_loss = 0;

  void VisitFields(auto& field) {
    field("step", step);
    field("flops", flops);
    field("seconds", seconds);
    field("training_loss", training_loss);
    field("validation_loss", validation_loss);
  }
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
  std::string commit;                                // of a user's trainer, if that is in git
  std::optional<bool> clean;                         // whether its tracked files were as committed

  RunStatus status = RunStatus::kOk;
  int64_t steps = 0;                   // done; for a diverged run, the step at which it diverged
  std::string message;                 // why it failed
  std::optional<int64_t> scored_step;  // under `training.score_at: best`; otherwise the last

  SplitScores validation;
  SplitScores test;  // a tuning run may leave it empty
  std::vector<CurvePoint> curve;
  Traces traces;

  int64_t parameters = 0;
  double flops_per_step = 0;
  int64_t peak_bytes = 0;
  double training_seconds = 0;
  double evaluation_seconds = 0;

  Machine machine;
  std::map<std::string, std::string> versions;  // "ablate", "numerics", "onednn", "compiler"

  void VisitFields(auto& field) {
    field("id", id);
    field("task", task);
    field("size", size);
    field("variant", variant);
    field("seed", seed);
    field("learning_rate", learning_rate);
    field("status", status, kRunStatusNames);
    field("steps", steps);
    field("message", message);
    field.Optional("scored_step", scored_step);
    field("validation", validation);
    field("test", test);
    field.Columns("curve", curve);
    field("parameters", parameters);
    field("flops_per_step", flops_per_step);
    field("peak_bytes", peak_bytes);
    field("training_seconds", training_seconds);
    field("evaluation_seconds", evaluation_seconds);
    field("configuration", configuration);
    field("data_hash", data_hash);
    field("source_hashes", source_hashes);
    field.Optional("commit", commit);
    field.Optional("clean", clean);
    field("machine", machine);
    field("versions", versions);
    field.Optional("traces", traces);
  }
};

std::string SerializeRecord(const RunRecord& record);
absl::StatusOr<RunRecord> ParseRecord(std::string_view text);

// The time of one training step, measured while nothing else ran.
struct StepTiming {
  std::string id;  // a hash of what was timed, spelt like a record's id
  Machine machine;
  int64_t threads = 1;
  std::vector<double> step_ms;  // one for each repetition; reports show the median

  void VisitFields(auto& field) {
    field("id", id);
    field("machine", machine);
    field("threads", threads);
    field("step_ms", step_ms);
  }
};

std::string SerializeTiming(const StepTiming& timing);
absl::StatusOr<StepTiming> ParseTiming(std::string_view text);

}  // namespace ablate

#endif  // RESULTS_STORE_RECORD_H_
