#include "harness/execute/serve.h"

#include <sys/prctl.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/process/folder_locks.h"
#include "base/process/signals.h"
#include "base/process/worker_pool.h"
#include "harness/execute/run_files.h"
#include "harness/provenance/this_machine.h"
#include "harness/tensor/shape_error.h"
#include "harness/trainer/trainer.h"
#include "results/store/fields.h"
#include "results/store/store.h"
#include "results/store/tensorboard.h"

namespace ablate {
namespace {

constexpr double kHeartbeatSeconds = 0.1;

const Candidate& At(const Study& study, const Json& place) {
  const auto index = [&](size_t i) { return place.array()->at(i).integer().value_or(0); };
  return study.rows.at(index(0)).candidates.at(index(1));
}

template <typename T>
absl::StatusOr<Json> Encoded(const absl::StatusOr<T>& answer) {
  ABSL_RETURN_IF_ERROR(answer.status());
  return Encode(*answer);
}

absl::StatusOr<Json> Train(Trainer& trainer, const Candidate& candidate, TrainingJob job,
                           const SweepOptions& options, const LineChannel& parent) {
  const FolderLocks locks(options.out);
  if (!locks.ShareThisHost() || !locks.Claim(job.record.id)) return Json();
  if (IsFinished(options, job.record.id, job.keep_weights))
    return Json::Object{};  // by another sweep

  std::optional<EventFile> events;
  if (options.tensorboard)
    events.emplace(options.out, candidate.row->task->Stored(), job.record, job.scores_validation);
  Json loss;
  Stopwatch since_heartbeat;
  const RunHooks hooks = {
      .keep_going =
          [&](double share) {
            if (since_heartbeat.seconds() < kHeartbeatSeconds) return !Interrupted();
            parent.Send(absl::StrCat(
                kHeartbeatWord, Json(Json::Object{{"share", share}, {"loss", loss}}).Compact()));
            since_heartbeat = {};
            return !Interrupted();
          },
      .on_curve =
          [&](const std::vector<CurvePoint>& curve) {
            if (!curve.empty()) loss = curve.back().validation_loss;
            if (events) events->Append(curve);
          },
      .warn = [](std::string_view warning) { std::cerr << "warning: " << warning << "\n"; }};
  job.record.machine = ThisMachine();  // which may be a cluster's node
  ABSL_ASSIGN_OR_RETURN(const RunRecord record, trainer.Train(candidate, std::move(job), hooks));
  if (events) events->Finish(record);
  ABSL_RETURN_IF_ERROR(ResultStore(options.out).SaveRecord(record));
  std::error_code ignored;
  std::filesystem::remove_all(options.store().CheckpointFolder(record.id), ignored);
  return Json::Object{};
}

absl::StatusOr<Json> Answer(const Json& request, Trainer& trainer, const Study& study,
                            const SweepOptions& options, const LineChannel& parent) try {
  const Json& kind = request["kind"];
  const Candidate& candidate = At(study, request["candidate"]);
  if (kind == "describe") return Encoded(trainer.Describe(candidate));
  if (kind == "train") {
    ABSL_ASSIGN_OR_RETURN(TrainingJob job, Decode<TrainingJob>(request["job"]));
    return Train(trainer, candidate, std::move(job), options, parent);
  }

  if (kind == "check") return Encoded(trainer.Check(candidate, request["with_baseline"] == true));
  if (kind == "pace")
    return Encoded(trainer.MeasureRun(candidate, request["flops_per_step"].number().value_or(0)));
  const FolderLocks locks(options.out);
  if (!locks.ReserveThisHost()) return Json();
  std::vector<const Candidate*> timed;
  for (const Json& place : *request["candidates"].array()) timed.push_back(&At(study, place));
  return Encoded(
      trainer.TimeSteps(timed, static_cast<int>(request["threads"].integer().value_or(1))));
} catch (const ShapeError& error) {
  return absl::AbortedError(error.what());
}

}  // namespace

absl::Status ServeParent(std::vector<std::string> program) {
  DeferInterrupts();
  prctl(PR_SET_NAME, "ablate worker");
  setvbuf(stdout, nullptr, _IOLBF, 0);  // so that a crash loses nothing that was printed

  LineChannel parent(Subprocess::kMessageDescriptor, LineChannel::Content::kMessages);
  const Json greeting = Json::Parse(parent.Receive().value_or("")).value_or(Json());
  if (greeting["tasks"].array() == nullptr)
    return absl::InvalidArgumentError("workers are started by `ablate run`, not by hand");
  ABSL_ASSIGN_OR_RETURN(SweepOptions options, Decode<SweepOptions>(greeting["options"]));
  options.program = std::move(program);
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Study> study, PlanStudy(options.suite.Load()));
  for (StudyTask& task : study->tasks) {
    const Json& found = greeting["tasks"].array()->at(task.index);
    ABSL_ASSIGN_OR_RETURN(task.info.shape, Decode<TaskShape>(found["shape"]));
    task.info.metric = *found["metric"].string();
    task.info.data_hash = *found["data_hash"].string();
    task.inspection = found["inspection"];
  }
  const TrainerKind& kind = TrainerOf(study->suite);
  // If memory runs out, lose only a run.
  if (kind.in_process) std::ofstream("/proc/self/oom_score_adj") << 1000;
  const std::unique_ptr<Trainer> trainer = kind.make(*study, options);
  while (const std::optional<std::string> line = parent.Receive()) {
    ABSL_ASSIGN_OR_RETURN(const Json request, Json::Parse(*line));
    const absl::StatusOr<Json> answer = Answer(request, *trainer, *study, options, parent);
    DieIfInterrupted();
    const Json reply = Json::Object{{"code", answer.status().raw_code()},
                                    {"message", answer.status().message()},
                                    {"answer", answer.value_or(Json())}};
    parent.Send(absl::StrCat(kReplyWord, reply.Compact()));
  }
  return absl::OkStatus();
}

}  // namespace ablate
