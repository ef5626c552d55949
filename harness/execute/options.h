#ifndef HARNESS_EXECUTE_OPTIONS_H_
#define HARNESS_EXECUTE_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "harness/search/policy.h"
#include "harness/trainer/snapshot.h"
#include "harness/trainer/trainer.h"

namespace ablate {

// All that a command asks for. Only `suite` and `program` bear on the scores.
struct SweepOptions : TrainerOptions {
  SuiteSnapshot suite;
  std::string command;  // that repeats the study

  Scope scope;
  int64_t jobs = 0;  // 0 for the default

  int64_t memory_bytes = 0;  // 0 for what the machine allows
  std::optional<double> hang_seconds;

  int64_t stop_at = 0;  // the end of `--time`, in microseconds since 1970; 0 without it
  bool check = true;
  bool tensorboard = false;

  absl::Time deadline() const {
    return stop_at == 0 ? absl::InfiniteFuture() : absl::FromUnixMicros(stop_at);
  }

  void VisitFields(auto& field) {
    field("suite", suite);
    field.Bytes("command", command);
    field.Bytes("out", out);
    field.Optional("stored_tree", stored_tree);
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
