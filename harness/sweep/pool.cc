#include "harness/sweep/pool.h"

#include <poll.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "harness/run/stopwatch.h"
#include "harness/sweep/amounts.h"
#include "harness/sweep/interrupt.h"
#include "harness/sweep/resources.h"

namespace ablate {
namespace {

constexpr int kTickMs = 100;
constexpr double kPostponeSeconds = 0.5;
constexpr double kGraceSeconds = 10;
constexpr size_t kLastLines = 3;
constexpr size_t kLastLineBytes = 400;
constexpr int kMostLinesAtOnce = 4096;  // so that a worker that prints for ever is still watched

// Abseil follows a failed CHECK's message with a stack trace, which would push it out.
bool IsStackTrace(std::string_view line) {
  line = absl::StripLeadingAsciiWhitespace(line);
  return line.empty() || line.starts_with("@ ") || line.starts_with("*** ");
}

}  // namespace

void Pool::Submit(PoolJob job) {
  const double priority = job.priority;
  queue_.emplace(priority, std::move(job));
}

void Pool::SubmitLater(PoolJob job) { postponed_.push_back(std::move(job)); }

absl::Status Pool::Drain() {
  const auto is_busy = [](const Worker& worker) { return worker.job.has_value(); };
  Stopwatch since_retry;
  while (!queue_.empty() || !postponed_.empty() || std::ranges::any_of(workers_, is_busy)) {
    if (since_retry.seconds() > kPostponeSeconds) {
      for (PoolJob& job : std::exchange(postponed_, {})) Submit(std::move(job));
      since_retry = {};
    }
    ABSL_RETURN_IF_ERROR(StartJobs());
    const double waited_seconds = WaitForNews();
    if (Interrupted()) {
      Stop();
      return InterruptedError();
    }
    for (Worker& worker : workers_) Attend(worker, waited_seconds);
    workers_.remove_if([](const Worker& worker) { return worker.process == nullptr; });
    EnforceMemoryLimit();
  }
  return absl::OkStatus();
}

absl::Status Pool::StartJobs() {
  while (!queue_.empty()) {
    int running = 0;
    int64_t bytes = queue_.begin()->second.expected_bytes;
    for (const Worker& worker : workers_) {
      if (!worker.job) continue;
      ++running;
      bytes += worker.job->expected_bytes;
    }
    if (running == options_.workers || (running > 0 && bytes > options_.memory_bytes)) break;

    ABSL_ASSIGN_OR_RETURN(Worker* const worker, IdleWorker());
    PoolJob job = std::move(queue_.extract(queue_.begin()).mapped());
    worker->process->messages().Send(job.request);
    worker->job = std::move(job);
    worker->busy_seconds = worker->silent_seconds = 0;
    worker->last_words.clear();
  }
  return absl::OkStatus();
}

absl::StatusOr<Pool::Worker*> Pool::IdleWorker() {
  for (Worker& worker : workers_) {
    if (!worker.job) return &worker;
  }
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Subprocess> process, Subprocess::Start(options_.command));
  process->messages().Send(options_.greeting);
  return &workers_.emplace_back(Worker{.process = std::move(process)});
}

// Returns the seconds waited, but for any that the sweep spent suspended, which are no hang.
double Pool::WaitForNews() {
  std::vector<pollfd> channels;
  for (const Worker& worker : workers_) {
    channels.push_back({.fd = worker.process->messages().descriptor(), .events = POLLIN});
    channels.push_back({.fd = worker.process->output().descriptor(), .events = POLLIN});
  }
  poll(channels.data(), channels.size(), kTickMs);
  return std::min(std::exchange(since_news_, {}).seconds(), 2e-3 * kTickMs);
}

void Pool::Relay(Worker& worker) const {
  for (int i = 0; i < kMostLinesAtOnce; ++i) {
    const std::optional<std::string> line = worker.process->output().Poll();
    if (!line) return;
    options_.on_output(*line);
    if (IsStackTrace(*line)) continue;
    if (worker.last_words.size() == kLastLines) worker.last_words.erase(worker.last_words.begin());
    worker.last_words.push_back(line->substr(0, kLastLineBytes));
  }
}

void Pool::Attend(Worker& worker, double waited_seconds) {
  // Asked first, so that all that a dead worker said is heard below.
  const std::optional<int> exit = worker.process->PollExit();
  Relay(worker);
  worker.busy_seconds += waited_seconds;
  worker.silent_seconds += waited_seconds;
  while (const std::optional<std::string> line = worker.process->messages().Poll()) {
    if (!worker.job) continue;
    worker.silent_seconds = 0;
    std::string_view text = *line;
    if (absl::ConsumePrefix(&text, kReplyWord)) {
      const auto on_done = std::move(worker.job->on_done);
      worker.job.reset();
      on_done(std::string(text));
    } else if (double share = 0; absl::ConsumePrefix(&text, kAliveWord) &&
                                 absl::SimpleAtod(text, &share) && worker.job->on_progress) {
      worker.job->on_progress(share);
    }
  }
  if (exit) {
    Lose(worker, DescribeExit(*exit));
  } else if (worker.job && worker.silent_seconds > worker.job->patience_seconds) {
    Lose(worker, absl::StrCat("hung: no progress for ", FormatSeconds(worker.silent_seconds),
                              " (see --hang-seconds)"));
  } else if (worker.job && worker.job->most_seconds &&
             worker.busy_seconds > *worker.job->most_seconds) {
    Lose(worker, absl::StrCat("passed its timeout of ", FormatSeconds(*worker.job->most_seconds)));
  }
}

// Acts before the kernel does, which might kill another process. Idle workers go first, and then
// the one that is furthest above its estimate.
void Pool::EnforceMemoryLimit() {
  int64_t total = 0;
  auto culprit = workers_.end();
  std::pair<bool, int64_t> worst;  // idle, excess
  for (auto worker = workers_.begin(); worker != workers_.end(); ++worker) {
    const int64_t bytes = ResidentBytes(worker->process->id());
    total += bytes;
    const std::pair blame(!worker->job, worker->job ? bytes - worker->job->expected_bytes : 0);
    if (culprit == workers_.end() || blame > worst) {
      culprit = worker;
      worst = blame;
    }
  }
  if (total <= options_.memory_bytes) return;
  Lose(*culprit, absl::StrFormat("ran out of memory: it held %s, and all runs together may hold %s",
                                 FormatBytes(ResidentBytes(culprit->process->id())),
                                 FormatBytes(options_.memory_bytes)));
  workers_.erase(culprit);
}

void Pool::Lose(Worker& worker, std::string_view cause) {
  Relay(worker);
  worker.process.reset();
  if (!worker.job) return;
  worker.job->on_done(absl::AbortedError(absl::StrCat(cause, worker.last_words.empty() ? "" : ": ",
                                                      absl::StrJoin(worker.last_words, " "))));
}

void Pool::Stop() {
  workers_.remove_if([](const Worker& worker) { return !worker.job; });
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
