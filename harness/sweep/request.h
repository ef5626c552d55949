#ifndef HARNESS_SWEEP_REQUEST_H_
#define HARNESS_SWEEP_REQUEST_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/json.h"
#include "harness/suite/suite.h"

namespace ablate {

// A suite as it stood when a command began. Workers, Slurm jobs and `confirm` read it from here,
// so the user may edit the file meanwhile.
struct SuiteSnapshot {
  std::string source;  // a built-in suite's name, or a path
  std::string text;    // of the file; empty for a built-in suite
  SuiteOverrides overrides;

  static absl::StatusOr<SuiteSnapshot> Take(std::string_view name_or_path,
                                            SuiteOverrides overrides);
  absl::StatusOr<Suite> Load() const;
};

struct Shard {
  int64_t index = 1;  // from 1
  int64_t count = 1;

  static absl::StatusOr<Shard> Parse(std::string_view text);  // "2/4"
};

// Asks for fresh seeds for some variants of the study that the folder holds.
struct Confirmation {
  std::vector<std::string> variants;  // empty for an ordinary sweep
  int64_t seeds = 0;
};

// All that a command asks for. Only `suite` bears on the scores.
struct SweepRequest {
  SuiteSnapshot suite;
  std::string command;  // that repeats the study
  std::string out;      // the results folder
  Shard shard;
  Confirmation confirmation;

  int64_t jobs = 0;  // 0 for as many as the cores allow
  int64_t threads = 1;
  int64_t memory_bytes = 0;  // 0 for what the machine allows
  double hang_seconds = 300;
  double checkpoint_seconds = 60;
  int64_t forced_at = 0;  // the time of `--force`, in microseconds since 1970; 0 without it
  bool keep_weights = false;
  bool check = true;
};

// These keep every byte of a path or a text, UTF-8 or not.
Json SnapshotToJson(const SuiteSnapshot& snapshot);
absl::StatusOr<SuiteSnapshot> SnapshotFromJson(const Json& json);
Json RequestToJson(const SweepRequest& request);
absl::StatusOr<SweepRequest> RequestFromJson(const Json& json);

}  // namespace ablate

#endif  // HARNESS_SWEEP_REQUEST_H_
