#include "harness/sweep/crew.h"

#include <sys/prctl.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "harness/run/stopwatch.h"
#include "harness/sweep/errands.h"
#include "harness/sweep/interrupt.h"
#include "harness/sweep/resources.h"
#include "harness/sweep/subprocess.h"

namespace ablate {
namespace {

constexpr double kUsableMemory = 0.9;     // the rest is for the system and the sweep itself
constexpr double kSlowestFlops = 1e9;     // a second: no working model is slower
constexpr double kLoadingAllowance = 10;  // times what loading the tasks took at first
constexpr double kHeartbeatSeconds = 0.1;

int CountWorkers(const SweepRequest& request) {
  if (request.jobs > 0) return static_cast<int>(request.jobs);
  return static_cast<int>(std::max<int64_t>(1, AvailableResources().cores / request.threads));
}

int64_t MemoryLimit(const SweepRequest& request) {
  if (request.memory_bytes > 0) return request.memory_bytes;
  return static_cast<int64_t>(kUsableMemory *
                              static_cast<double>(AvailableResources().memory_bytes));
}

std::string Greeting(const Study& study) {
  Json::Array shapes;
  for (const TaskInfo& task : study.tasks) shapes.push_back(ShapeToJson(task.shape));
  return Json(Json::Object{{"request", RequestToJson(study.request)}, {"shapes", shapes}})
      .Compact();
}

std::string EncodeReply(const absl::StatusOr<Json>& answer) {
  const Json reply = Json::Object{{"code", answer.status().raw_code()},
                                  {"message", answer.status().message()},
                                  {"answer", answer.value_or(Json())}};
  return absl::StrCat(kReplyWord, reply.Compact());
}

absl::StatusOr<Json> DecodeReply(const absl::StatusOr<std::string>& line) {
  ABSL_RETURN_IF_ERROR(line.status());
  ABSL_ASSIGN_OR_RETURN(const Json reply, Json::Parse(*line));
  const auto code = static_cast<absl::StatusCode>(reply["code"].integer().value_or(0));
  ABSL_RETURN_IF_ERROR(absl::Status(code, *reply["message"].string()));
  return reply["answer"];
}

}  // namespace

// /proc/self/exe stays this program even if a rebuild replaces its file.
Crew::Crew(const Study& study, Progress& progress)
    : study_(study),
      progress_(progress),
      workers_(CountWorkers(study.request)),
      memory_bytes_(MemoryLimit(study.request)),
      pool_({.command = {"/proc/self/exe", "worker"},
             .greeting = Greeting(study),
             .workers = workers_,
             .memory_bytes = memory_bytes_,
             .on_output = [&progress](std::string_view line) { progress.Say(line); }}) {}

absl::Status Crew::Wait() {
  const absl::Status status = pool_.Drain();
  progress_.EraseBar();
  return status;
}

PoolJob Crew::JobFor(const Errand& errand) {
  Json request = errand.details;
  request.Set("errand", errand.name);
  request.Set("row", errand.row);
  const double quiet_flops = errand.quiet_steps * study_.rows[errand.row].cell.flops_per_step;
  return {.request = request.Compact(),
          .priority = errand.priority,
          .expected_bytes = study_.WorkerBytes(errand.row),
          .patience_seconds = study_.request.hang_seconds + errand.quiet_seconds +
                              quiet_flops / kSlowestFlops + kLoadingAllowance * study_.task_seconds,
          .most_seconds = errand.most_seconds,
          .on_progress = errand.on_progress,
          .on_done = [this, errand](const absl::StatusOr<std::string>& reply) {
            Receive(errand, reply);
          }};
}

void Crew::Receive(const Errand& errand, const absl::StatusOr<std::string>& reply) {
  absl::StatusOr<Json> answer = DecodeReply(reply);
  if (!answer.ok() || !answer->is_null() || !errand.wait_for_others) {
    errand.on_done(std::move(answer));
    return;
  }
  if (!std::exchange(told_of_others_, true)) {
    progress_.Say("Another sweep is at work in this folder; sharing the runs with it.");
  }
  pool_.SubmitLater(JobFor(errand));
}

absl::Status ServeErrands() {
  DeferInterrupts();
  prctl(PR_SET_NAME, "ablate worker");
  setvbuf(stdout, nullptr, _IOLBF, 0);  // so that a crash loses nothing that was printed
  std::ofstream("/proc/self/oom_score_adj") << 1000;  // if memory runs out, lose only a run

  LineChannel parent(Subprocess::kMessageDescriptor);
  const Json greeting = Json::Parse(parent.Receive().value_or("")).value_or(Json());
  if (greeting["shapes"].array() == nullptr) {
    return absl::InvalidArgumentError("workers are started by `ablate run`, not by hand");
  }
  ABSL_ASSIGN_OR_RETURN(const SweepRequest request, RequestFromJson(greeting["request"]));
  ABSL_ASSIGN_OR_RETURN(Suite suite, request.suite.Load());
  std::vector<TaskShape> shapes;
  for (const Json& shape : *greeting["shapes"].array()) shapes.push_back(ShapeFromJson(shape));

  Stopwatch since_heartbeat;
  Errands errands(request, std::move(suite), std::move(shapes), [&](double share) {
    if (since_heartbeat.seconds() < kHeartbeatSeconds) return;
    parent.Send(absl::StrCat(kAliveWord, share));
    since_heartbeat = {};
  });
  while (const std::optional<std::string> line = parent.Receive()) {
    ABSL_ASSIGN_OR_RETURN(const Json errand, Json::Parse(*line));
    const absl::StatusOr<Json> answer = errands.Do(errand);
    DieIfInterrupted();
    parent.Send(EncodeReply(answer));
  }
  return absl::OkStatus();
}

}  // namespace ablate
