#ifndef HARNESS_EXECUTE_OPTIONS_H_
#define HARNESS_EXECUTE_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "harness/plan/snapshot.h"
#include "harness/search/policy.h"

namespace ablate {

// All that a command asks for. Only `suite` and `program` bear on the scores.
struct SweepOptions {
  SuiteSnapshot suite;
  std::string command;  // that repeats the study
  std::string out;      // the results folder
  Scope scope;
  int64_t jobs = 0;  // 0 for the default
  int64_t threads = 1;
  int64_t memory_bytes = 0;  // 0 for what the machine allows
  std::optional<double> hang_seconds;
  double checkpoint_seconds = 60;
  int64_t forced_at = 0;  // the time of `--force`, in microseconds since 1970; 0 without it
  int64_t stop_at = 0;    // the same for the end of `--time`
  bool check = true;
  bool tensorboard = false;
  // The user's own trainer. It is no field: it travels only on command lines, so that no file can
  // make us run anything.
  std::vector<std::string> program;

  absl::Time deadline() const {
    return stop_at == 0 ? absl::InfiniteFuture() : absl::FromUnixMicros(stop_at);
  }

  void VisitFields(auto& field) {
    field("suite", suite);
    field.Bytes("command", command);
    field.Bytes("out", out);
    field("scope", scope);
    field("jobs", jobs);
    field("threads", threads);
    field("memory_bytes", memory_bytes);
    field("hang_seconds", hang_seconds);
    field("checkpoint_seconds", checkpoint_seconds);
    field("forced_at", forced_at);
    field("stop_at", stop_at);
    field("check", check);
    field("tensorboard", tensorboard);
  }
};

}  // namespace ablate

#endif  // HARNESS_EXECUTE_OPTIONS_H_
