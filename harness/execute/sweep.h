#ifndef HARNESS_EXECUTE_SWEEP_H_
#define HARNESS_EXECUTE_SWEEP_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "harness/execute/executor.h"
#include "harness/execute/listener.h"
#include "harness/execute/options.h"
#include "harness/execute/scheduler.h"
#include "harness/execute/workers.h"
#include "harness/plan/study.h"
#include "results/store/store.h"

namespace ablate {

// One command's work on a results folder.
struct Sweep {
  // Reads the suite and its data, and describes its models. Writes nothing.
  static absl::StatusOr<std::unique_ptr<Sweep>> Open(SweepOptions options, SweepListener& listener);

  Sweep(SweepOptions asked, Suite suite, SweepListener& user)
      : options(std::move(asked)),
        study(std::move(suite)),
        listener(user),
        scheduler(study, options, user) {}

  ResultStore store() const { return ResultStore(options.out); }

  // The trainable cells that hold some of this command's runs.
  std::vector<Cell*> CoveredCells();

  // "quick: 42 runs to train, 6 stored."
  std::string Summary(const Decision& decision) const;

  // Checks the models, trains what the folder lacks, times steps, and writes and prints the report.
  // Aborted if a check or a run failed.
  absl::Status Run(Executor& executor);

  SweepOptions options;
  Study study;
  SweepListener& listener;
  Scheduler scheduler;
  std::unique_ptr<Workers> workers;
  std::optional<StoredPlan> screen;  // the plan that a confirmation adds to
};

// Does a sweep's runs in its own workers.
class LocalExecutor final : public Executor {
 public:
  explicit LocalExecutor(Sweep& sweep) : sweep_(sweep) {}

  void Submit(WorkerJob job) override { sweep_.workers->Submit(job); }
  absl::Status Wait() override { return sweep_.workers->pool().Run(WorkerPool::Until::kRoom); }
  absl::Status Measure(Timing timing) override;

 private:
  Sweep& sweep_;
};

}  // namespace ablate

#endif  // HARNESS_EXECUTE_SWEEP_H_
