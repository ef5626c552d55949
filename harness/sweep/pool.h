#ifndef HARNESS_SWEEP_POOL_H_
#define HARNESS_SWEEP_POOL_H_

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
#include "harness/run/stopwatch.h"
#include "harness/sweep/subprocess.h"

namespace ablate {

// A worker reads a greeting and then one request at a time, each a line. It answers with lines
// that start with one of these words.
inline constexpr std::string_view kAliveWord = "alive ";  // then the share done, from 0 to 1
inline constexpr std::string_view kReplyWord = "reply ";  // then the reply

struct PoolOptions {
  std::vector<std::string> command;  // that starts a worker
  std::string greeting;
  int workers = 1;
  int64_t memory_bytes = 0;                         // for all of them together
  std::function<void(std::string_view)> on_output;  // each line that a worker prints
};

struct PoolJob {
  std::string request;
  double priority = 0;          // the greatest starts first
  int64_t expected_bytes = 0;   // it waits until the other running jobs leave this much
  double patience_seconds = 0;  // a longer silence is a hang
  std::optional<double> most_seconds;

  std::function<void(double share)> on_progress;  // optional
  // Gets the reply, or how the worker was lost. It may submit more jobs.
  std::function<void(absl::StatusOr<std::string>)> on_done;
};

// Runs jobs in worker processes, which start when first needed and serve many jobs each. A worker
// that crashes, hangs or takes too much memory costs only the job that it had.
class Pool {
 public:
  explicit Pool(PoolOptions options) : options_(std::move(options)) {}

  void Submit(PoolJob job);

  // Keeps `job` back for a moment, because what it needs is taken.
  void SubmitLater(PoolJob job);

  // Returns when every job is done. If the process is interrupted (see interrupt.h), gives the
  // workers a few seconds to save their work and returns Cancelled.
  absl::Status Drain();

 private:
  struct Worker {
    std::unique_ptr<Subprocess> process;
    std::optional<PoolJob> job;
    double busy_seconds = 0;
    double silent_seconds = 0;
    std::vector<std::string> last_words;  // printed during this job
  };

  absl::Status StartJobs();
  absl::StatusOr<Worker*> IdleWorker();
  double WaitForNews();
  void Relay(Worker& worker) const;
  void Attend(Worker& worker, double waited_seconds);
  void EnforceMemoryLimit();
  void Lose(Worker& worker, std::string_view cause);
  void Stop();

  PoolOptions options_;
  std::multimap<double, PoolJob, std::greater<>> queue_;
  std::vector<PoolJob> postponed_;
  std::list<Worker> workers_;
  Stopwatch since_news_;
};

}  // namespace ablate

#endif  // HARNESS_SWEEP_POOL_H_
