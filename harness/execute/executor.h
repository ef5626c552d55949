#ifndef HARNESS_EXECUTE_EXECUTOR_H_
#define HARNESS_EXECUTE_EXECUTOR_H_

#include <cstdint>

#include "absl/status/status.h"
#include "harness/execute/workers.h"

namespace ablate {

// What must be timed on the kind of machine that trains.
enum class Timing : uint8_t { kBudgets, kSteps };

// Where runs are done: on this machine, or on a cluster.
class Executor {
 public:
  virtual ~Executor() = default;

  // Takes a "train" request. Its `on_done` is called within a later Wait.
  virtual void Submit(WorkerJob job) = 0;

  // Until a job has ended and there is room for more. After Cancelled, or DeadlineExceeded at the
  // end of `--time`, no job will end.
  virtual absl::Status Wait() = 0;

  // Leaves the measurements in the results folder.
  virtual absl::Status Measure(Timing timing) = 0;
};

}  // namespace ablate

#endif  // HARNESS_EXECUTE_EXECUTOR_H_
