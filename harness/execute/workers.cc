#include "harness/execute/workers.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "base/process/resources.h"
#include "base/process/startup.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

constexpr double kUsableMemory = 0.9;  // the rest is for the system and the sweep itself
constexpr double kSlowestFlops = 1e9;  // a second: no working model is slower
constexpr double kSlowestGpuFlops = 1e11;
constexpr double kLoadingAllowance = 10;  // times what loading the tasks took at first
constexpr double kHangSeconds = 300;
constexpr double kForever = 1e18;
constexpr int64_t kIdleWorkerBytes = 40'000'000;             // code, libraries and compiled kernels
constexpr int64_t kCheckpointBytesEach = 3 * sizeof(float);  // a parameter and its two moments

// /proc/self/exe stays this program even if a rebuild replaces its file.
PoolOptions PoolFor(const SweepOptions& options, bool in_process, const Json& greeting,
                    SweepListener& listener) {
  const Resources machine = AvailableResources();
  const int64_t default_jobs =
      in_process ? std::max<int64_t>(1, machine.cores / options.threads) : 1;
  const auto default_bytes =
      static_cast<int64_t>(kUsableMemory * static_cast<double>(machine.memory_bytes));
  return {.command = WorkerCommand("/proc/self/exe", "", options),
          .environment = in_process ? WithoutOpenMpBinding() : EnvironmentChanges(),
          .slot_variable = "ABLATE_SLOT",
          .greeting = greeting.Compact(),
          .workers = static_cast<int>(options.jobs > 0 ? options.jobs : default_jobs),
          .memory_bytes = options.memory_bytes > 0 ? options.memory_bytes : default_bytes,
          .on_output = [&listener](std::string_view line) { listener.Say(line); }};
}

absl::StatusOr<Json> DecodeReply(const absl::StatusOr<std::string>& line) {
  ABSL_RETURN_IF_ERROR(line.status());
  ABSL_ASSIGN_OR_RETURN(const Json reply, Json::Parse(*line));
  const auto code = static_cast<absl::StatusCode>(reply["code"].integer().value_or(0));
  ABSL_RETURN_IF_ERROR(absl::Status(code, *reply["message"].string()));
  return reply["answer"];
}

}  // namespace

WorkerJob JobFor(const Study& study, const SweepOptions& options, std::string_view kind,
                 const Candidate& candidate, double silent_steps) {
  const double silent_seconds =
      options.hang_seconds.value_or(TrainerOf(study.suite).in_process ? kHangSeconds : kForever) +
      silent_steps * candidate.summary.flops_per_step /
          (candidate.summary.on_gpu ? kSlowestGpuFlops : kSlowestFlops) +
      kLoadingAllowance * study.loading_seconds + candidate.summary.startup_seconds;
  return {.request = Json::Object{{"kind", kind}, {"candidate", PlaceOf(candidate)}},
          .limits = {WorkerBytes(study, candidate), silent_seconds}};
}

Json PlaceOf(const Candidate& candidate) {
  return Json::Array{candidate.row->index, &candidate - &candidate.row->first()};
}

int64_t WorkerBytes(const Study& study, const Candidate& candidate) {
  return kIdleWorkerBytes + study.data_bytes +
         (candidate.summary.on_gpu ? 0 : candidate.summary.peak_bytes) +
         candidate.summary.helper_bytes + kCheckpointBytesEach * candidate.summary.parameters;
}

Json Greeting(const Study& study, const SweepOptions& options) {
  const auto found = [](const StudyTask& task) {
    return Json::Object{{"shape", Encode(task.info.shape)},
                        {"metric", task.info.metric},
                        {"data_hash", task.info.data_hash},
                        {"inspection", task.inspection}};
  };
  return Json::Object{{"options", Encode(options)}, {"tasks", EachToJson(study.tasks, found)}};
}

std::vector<std::string> WorkerCommand(std::string program, std::string_view job,
                                       const SweepOptions& options) {
  std::vector<std::string> command = {std::move(program), "worker"};
  if (!job.empty()) command.emplace_back(job);
  if (!options.program.empty()) command.emplace_back("--");
  command.insert(command.end(), options.program.begin(), options.program.end());
  return command;
}

Workers::Workers(const SweepOptions& options, const TrainerKind& trainer, const Json& greeting,
                 SweepListener& listener)
    : options_(options),
      listener_(listener),
      pool_(PoolFor(options, trainer.in_process, greeting, listener)) {}

PoolJob Workers::ForPool(const WorkerJob& job, bool waits) {
  const auto on_heartbeat = [tell = job.on_heartbeat](std::string_view text) {
    if (tell) tell(Json::Parse(text).value_or(Json()));
  };
  const auto on_done = [this, job, waits](const absl::StatusOr<std::string>& reply) {
    absl::StatusOr<Json> answer = DecodeReply(reply);
    if (!answer.ok() || !answer->is_null()) return job.on_done(std::move(answer));
    if (!waits) return job.on_done(absl::UnavailableError("another sweep is using this machine"));
    if (!std::exchange(told_of_others_, true))
      listener_.Say("Another sweep is at work in this folder; sharing the runs with it.");
    pool_.SubmitLater(ForPool(job, waits));
  };
  return {job.request.Compact(), job.limits, on_heartbeat, on_done};
}

}  // namespace ablate
