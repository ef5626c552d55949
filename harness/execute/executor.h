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

// A command's work, as an executor sees it. Any process can take it up from the results folder.
class Campaign {
 public:
  virtual ~Campaign() = default;

  virtual const Study& study() const = 0;
  virtual Workers& workers() = 0;  // on this machine
  // Does all that is left, with the runs given to `executor`.
  virtual absl::Status Run(Executor& executor) = 0;
  virtual bool HasStepTimes() = 0;  // from any type of machine
  virtual absl::Status MeasureHere(Timing timing) = 0;
};

// Does the runs in this machine's workers.
class LocalExecutor final : public Executor {
 public:
  explicit LocalExecutor(Campaign& campaign) : campaign_(campaign) {}

  void Submit(WorkerJob job) override { campaign_.workers().Submit(job); }
  absl::Status Wait() override { return campaign_.workers().pool().Run(WorkerPool::Until::kRoom); }
  absl::Status Measure(Timing timing) override { return campaign_.MeasureHere(timing); }

 private:
  Campaign& campaign_;
};

}  // namespace ablate

#endif  // HARNESS_EXECUTE_EXECUTOR_H_
