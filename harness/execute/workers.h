#ifndef HARNESS_EXECUTE_WORKERS_H_
#define HARNESS_EXECUTE_WORKERS_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/json.h"
#include "base/process/worker_pool.h"
#include "harness/execute/listener.h"
#include "harness/execute/options.h"
#include "harness/plan/study.h"

namespace ablate {

// One request to a worker. serve.h lists them.
struct WorkerJob {
  Json request;
  JobLimits limits;
  std::function<void(const Json&)> on_heartbeat;
  std::function<void(absl::StatusOr<Json>)> on_done;  // with an ExitError if the worker was lost
};

// A request of that `kind` about `candidate`. It may be silent for so many of the candidate's
// steps.
WorkerJob JobFor(const Study& study, const SweepOptions& options, std::string_view kind,
                 const Candidate& candidate, double silent_steps);

// How a request names a candidate.
Json PlaceOf(const Candidate& candidate);

// The private memory of a worker that trains it.
int64_t WorkerBytes(const Study& study, const Candidate& candidate);

// What workers are told first. The study's tasks must have been inspected.
Json Greeting(const Study& study, const SweepOptions& options);

// `program worker [JOB] [-- the user's own command]`.
std::vector<std::string> WorkerCommand(std::string program, std::string_view job,
                                       const SweepOptions& options);

// The worker processes of one command, each a fresh copy of this program.
class Workers {
 public:
  Workers(const SweepOptions& options, const TrainerKind& trainer, const Json& greeting,
          SweepListener& listener);

  WorkerPool& pool() { return pool_; }
  const SweepOptions& options() const { return options_; }
  SweepListener& listener() const { return listener_; }

  // If another sweep on the folder is in the way, the job is tried again or, if it must not wait,
  // ends as Unavailable.
  void Submit(const WorkerJob& job, bool waits = true) { pool_.Submit(ForPool(job, waits)); }

 private:
  PoolJob ForPool(const WorkerJob& job, bool waits);

  const SweepOptions& options_;
  SweepListener& listener_;
  WorkerPool pool_;
  bool told_of_others_ = false;
};

}  // namespace ablate

#endif  // HARNESS_EXECUTE_WORKERS_H_
