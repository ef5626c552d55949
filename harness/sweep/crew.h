#ifndef HARNESS_SWEEP_CREW_H_
#define HARNESS_SWEEP_CREW_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/json.h"
#include "harness/sweep/pool.h"
#include "harness/sweep/progress.h"
#include "harness/sweep/study.h"

namespace ablate {

// One request to a worker; errands.h lists them.
struct Errand {
  std::string_view name;
  size_t row = 0;
  Json::Object details;

  double priority = 0;
  // Besides --hang-seconds, it may give no sign of life for so many of the row's steps and seconds.
  double quiet_steps = 1;
  double quiet_seconds = 0;
  std::optional<double> most_seconds;
  bool wait_for_others = true;  // if not, the answer is null when another sweep is in the way

  std::function<void(double share)> on_progress;
  std::function<void(absl::StatusOr<Json>)> on_done;  // Aborted if the worker was lost
};

// The workers of one sweep, each a fresh copy of this program that runs `ServeErrands`.
class Crew {
 public:
  // The study's tasks must have been inspected.
  Crew(const Study& study, Progress& progress);

  int workers() const { return workers_; }
  int64_t memory_bytes() const { return memory_bytes_; }

  void Send(const Errand& errand) { pool_.Submit(JobFor(errand)); }

  // Until every errand is done; see Pool::Drain.
  absl::Status Wait();

 private:
  PoolJob JobFor(const Errand& errand);
  void Receive(const Errand& errand, const absl::StatusOr<std::string>& reply);

  const Study& study_;
  Progress& progress_;
  int workers_;
  int64_t memory_bytes_;
  bool told_of_others_ = false;
  Pool pool_;
};

// The body of a worker process. Returns when its parent has gone.
absl::Status ServeErrands();

}  // namespace ablate

#endif  // HARNESS_SWEEP_CREW_H_
