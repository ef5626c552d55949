#include "base/process/worker_pool.h"

#include <poll.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "base/amounts.h"
#include "base/process/resources.h"
#include "base/process/signals.h"

namespace ablate {
namespace {

constexpr int kTickMs = 100;
constexpr double kPostponeSeconds = 0.5;
constexpr double kGraceSeconds = 10;
constexpr size_t kLastLines = 3;
constexpr size_t kLastLineBytes = 400;
constexpr int kMaxLinesAtOnce = 4096;  // so that a worker that prints for ever is still watched

// Abseil follows a failed CHECK's message with a stack trace, which would push it out.
bool IsStackTrace(std::string_view line) {
  line = absl::StripLeadingAsciiWhitespace(line);
  return line.empty() || line.starts_with("@ ") || line.starts_with("*** ");
}

}  // namespace

absl::Status WorkerPool::Run(Until until) {
  const int64_t finished_before = finished_;
  for (Stopwatch since_retry; !queue_.empty() || !postponed_.empty() || CountBusy() > 0;) {
    if (since_retry.seconds() > kPostponeSeconds) {
      queue_.splice(queue_.end(), postponed_);
      since_retry = {};
    }
    ABSL_RETURN_IF_ERROR(StartJobs());
    if (until == Until::kRoom && finished_ > finished_before && queue_.empty() &&
        CountBusy() < options_.workers)
      break;
    WaitForNews();
    if (Interrupted() || absl::Now() > deadline_) {
      Stop();
      return Interrupted() ? InterruptedError() : absl::DeadlineExceededError("the time is up");
    }
    for (Worker& worker : workers_) Serve(worker);
    workers_.remove_if([](const Worker& worker) { return worker.process == nullptr; });
    EnforceMemoryLimit();
  }
  return absl::OkStatus();
}

void WorkerPool::StopIdleWorkers() {
  workers_.remove_if([](const Worker& worker) { return !worker.job; });
}

int WorkerPool::CountBusy() const {
  return static_cast<int>(
      std::ranges::count_if(workers_, [](const Worker& worker) { return worker.job.has_value(); }));
}

absl::Status WorkerPool::StartJobs() {
  while (!queue_.empty() && CountBusy() < options_.workers) {
    int64_t bytes = queue_.front().limits.expected_bytes;
    for (const Worker& worker : workers_)
      bytes += worker.job ? worker.job->limits.expected_bytes : 0;
    if (CountBusy() > 0 && bytes > options_.memory_bytes) break;

    ABSL_ASSIGN_OR_RETURN(Worker* const worker, IdleWorker());
    worker->job = std::move(queue_.front());
    queue_.pop_front();
    worker->process->messages().Send(worker->job->request);
    worker->busy = worker->silent = {};
    worker->last_lines.clear();
  }
  return absl::OkStatus();
}

absl::StatusOr<WorkerPool::Worker*> WorkerPool::IdleWorker() {
  for (Worker& worker : workers_) {
    if (!worker.job) return &worker;
  }
  int slot = 0;
  while (std::ranges::count(workers_, slot, &Worker::slot) > 0) ++slot;
  EnvironmentChanges environment = options_.environment;
  environment[options_.slot_variable] = absl::StrCat(slot);
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Subprocess> process,
                        Subprocess::Start(options_.command, environment));
  process->messages().Send(options_.greeting);
  return &workers_.emplace_back(Worker{.process = std::move(process), .slot = slot});
}

void WorkerPool::WaitForNews() {
  std::vector<pollfd> channels;
  for (const Worker& worker : workers_) {
    channels.push_back({.fd = worker.process->messages().descriptor(), .events = POLLIN});
    channels.push_back({.fd = worker.process->output().descriptor(), .events = POLLIN});
  }
  poll(channels.data(), channels.size(), kTickMs);
}

void WorkerPool::Relay(Worker& worker) const {
  for (int i = 0; i < kMaxLinesAtOnce; ++i) {
    const std::optional<std::string> line = worker.process->output().Poll();
    if (!line) return;
    options_.on_output(*line);
    if (IsStackTrace(*line)) continue;
    if (worker.last_lines.size() == kLastLines) worker.last_lines.erase(worker.last_lines.begin());
    worker.last_lines.push_back(line->substr(0, kLastLineBytes));
  }
}

void WorkerPool::Serve(Worker& worker) {
  // Asked first, so that all that a dead worker said is heard below.
  const std::optional<int> exit = worker.process->PollExit();
  Relay(worker);
  while (const std::optional<std::string> line = worker.process->messages().Poll()) {
    if (!worker.job) continue;
    worker.silent = {};
    std::string_view text = *line;
    if (absl::ConsumePrefix(&text, kReplyWord)) {
      Finish(worker, std::string(text));
    } else if (absl::ConsumePrefix(&text, kHeartbeatWord) && worker.job->on_heartbeat) {
      worker.job->on_heartbeat(text);
    }
  }
  if (exit) return Lose(worker, ExitError(*exit));
  if (!worker.job) return;
  const JobLimits limits = worker.job->limits;
  if (worker.silent.seconds() > limits.silent_seconds) {
    Lose(worker, absl::AbortedError(absl::StrCat("hung: no progress for ",
                                                 FormatSeconds(worker.silent.seconds()),
                                                 " (see --hang-seconds)")));
  } else if (limits.total_seconds && worker.busy.seconds() > *limits.total_seconds) {
    Lose(worker, absl::AbortedError(
                     absl::StrCat("passed its timeout of ", FormatSeconds(*limits.total_seconds))));
  }
}

// Acts before the kernel does, which might kill another process. Idle workers go first, and then
// the one that is furthest above its estimate.
void WorkerPool::EnforceMemoryLimit() {
  int64_t total = 0;
  auto culprit = workers_.end();
  std::pair<bool, int64_t> worst;  // idle, excess
  for (auto worker = workers_.begin(); worker != workers_.end(); ++worker) {
    const int64_t bytes = PrivateBytes(worker->process->id());
    total += bytes;
    const std::pair blame(!worker->job,
                          worker->job ? bytes - worker->job->limits.expected_bytes : 0);
    if (culprit == workers_.end() || blame > worst) {
      culprit = worker;
      worst = blame;
    }
  }
  if (total <= options_.memory_bytes) return;
  Lose(*culprit,
       absl::ResourceExhaustedError(absl::StrFormat(
           "ran out of memory: it held %s, and all runs together may hold %s",
           FormatBytes(PrivateBytes(culprit->process->id())), FormatBytes(options_.memory_bytes))));
  workers_.erase(culprit);
}

void WorkerPool::Finish(Worker& worker, absl::StatusOr<std::string> reply) {
  ++finished_;
  std::exchange(worker.job, {})->on_done(std::move(reply));
}

void WorkerPool::Lose(Worker& worker, const absl::Status& cause) {
  Relay(worker);
  worker.process.reset();
  if (!worker.job) return;
  Finish(worker, absl::Status(cause.code(),
                              absl::StrCat(cause.message(), worker.last_lines.empty() ? "" : ": ",
                                           absl::StrJoin(worker.last_lines, " "))));
}

void WorkerPool::Stop() {
  queue_.clear();
  postponed_.clear();
  StopIdleWorkers();
  for (const Worker& worker : workers_) worker.process->Signal(SIGTERM);
  for (const Stopwatch grace; !workers_.empty() && grace.seconds() < kGraceSeconds;) {
    WaitForNews();
    workers_.remove_if([this](Worker& worker) {
      Relay(worker);
      while (worker.process->messages().Poll()) continue;
      return worker.process->PollExit().has_value();
    });
  }
  workers_.clear();
}

}  // namespace ablate
