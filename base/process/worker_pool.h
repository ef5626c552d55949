#ifndef BASE_PROCESS_WORKER_POOL_H_
#define BASE_PROCESS_WORKER_POOL_H_

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/process/stopwatch.h"
#include "base/process/subprocess.h"

namespace ablate {

// A worker reads a greeting and then one request at a time, each a line. It answers with lines
// that start with one of these words.
inline constexpr std::string_view kHeartbeatWord = "alive ";
inline constexpr std::string_view kReplyWord = "reply ";

struct PoolOptions {
  std::vector<std::string> command;  // that starts a worker
  EnvironmentChanges environment;
  std::string slot_variable = "SLOT";  // gives each a number from 0 that no other has at the time
  std::string greeting;
  int workers = 1;
  int64_t memory_bytes = 0;                         // private, for all of them together
  std::function<void(std::string_view)> on_output;  // each line that a worker prints
};

struct JobLimits {
  int64_t expected_bytes = 0;  // it waits until the other running jobs leave this much
  double silent_seconds = 0;   // a longer silence is a hang
  std::optional<double> total_seconds;

  void VisitFields(auto& field) {
    field("expected_bytes", expected_bytes);
    field("silent_seconds", silent_seconds);
    field("total_seconds", total_seconds);
  }
};

struct PoolJob {
  std::string request;
  JobLimits limits;
  std::function<void(std::string_view)> on_heartbeat;  // optional
  // Gets the reply, or how the worker was lost (see ExitError). It may submit more jobs.
  std::function<void(absl::StatusOr<std::string>)> on_done;
};

// Runs jobs in order, in worker processes that start when first needed and serve many jobs each. A
// worker that crashes, hangs or takes too much memory costs only the job that it had.
class WorkerPool {
 public:
  explicit WorkerPool(PoolOptions options) : options_(std::move(options)) {}

  const PoolOptions& options() const { return options_; }
  void set_deadline(absl::Time deadline) { deadline_ = deadline; }

  void Submit(PoolJob job) { queue_.push_back(std::move(job)); }
  // Keeps `job` back for a moment, because what it needs is taken.
  void SubmitLater(PoolJob job) { postponed_.push_back(std::move(job)); }

  // Runs jobs until none is left or, if asked, until one has ended and a worker has nothing to do.
  // An interrupt (see signals.h) gives Cancelled, and the deadline DeadlineExceeded. Then the
  // workers have had a few seconds to save their work, and every job is dropped.
  enum class Until : bool { kAllDone, kRoom };
  absl::Status Run(Until until = Until::kAllDone);

  void StopIdleWorkers();

 private:
  struct Worker {
    std::unique_ptr<Subprocess> process;
    int slot = 0;
    std::optional<PoolJob> job;
    Stopwatch busy;
    Stopwatch silent;
    std::vector<std::string> last_lines;  // printed during this job
  };

  int CountBusy() const;
  absl::Status StartJobs();
  absl::StatusOr<Worker*> IdleWorker();
  void WaitForNews();
  void Relay(Worker& worker) const;
  void Serve(Worker& worker);
  void EnforceMemoryLimit();
  void Finish(Worker& worker, absl::StatusOr<std::string> reply);
  void Lose(Worker& worker, const absl::Status& cause);
  void Stop();

  PoolOptions options_;
  absl::Time deadline_ = absl::InfiniteFuture();
  std::list<PoolJob> queue_;
  std::list<PoolJob> postponed_;
  std::list<Worker> workers_;
  int64_t finished_ = 0;
};

}  // namespace ablate

#endif  // BASE_PROCESS_WORKER_POOL_H_
