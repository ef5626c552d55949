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
#include "harness/execute/builtin_trainer.h"
#include "harness/execute/run_files.h"
#include "harness/external/external_trainer.h"
#include "harness/provenance/this_machine.h"
#include "harness/tensor/shape_error.h"
#include "results/store/fields.h"
#include "results/store/store.h"
#include "results/store/tensorboard.h"

namespace ablate {
namespace {

constexpr double kHeartbeatSeconds = 0.1;

const Candidate& At(const Study& study, const Json& place) {
  const auto index = [&](size_t i) { return place.array()->at(i).integer().value_or(0); };
  return study.cells.at(index(0)).candidates.at(index(1));
}

absl::StatusOr<Json> Train(TrainerBackend& trainer, const Candidate& candidate, TrainingJob job,
                           const SweepOptions& options, const LineChannel& parent) {
  const FolderLocks locks(options.out);
  if (!locks.ShareThisHost() || !locks.Claim(job.record.id)) return Json();
  if (IsFinished(options, job.record.id, job.keep_weights))
    return Json::Object{};  // by another sweep

  std::optional<EventFile> events;
  if (options.tensorboard) events.emplace(options.out, job.record, job.scores_validation);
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
  hooks.on_curve(record.curve);
  ABSL_RETURN_IF_ERROR(ResultStore(options.out).SaveRecord(record));
  std::error_code ignored;
  std::filesystem::remove_all(CheckpointFolder(options, record.id), ignored);
  return Json::Object{};
}

absl::StatusOr<Json> Answer(const Json& request, TrainerBackend& trainer, const Study& study,
                            const SweepOptions& options, const LineChannel& parent) try {
  const Json& kind = request["kind"];
  const Candidate& candidate = At(study, request["candidate"]);
  if (kind == "describe") {
    ABSL_ASSIGN_OR_RETURN(const ModelSummary summary, trainer.Describe(candidate));
    return Encode(summary);
  }
  if (kind == "train") {
    ABSL_ASSIGN_OR_RETURN(TrainingJob job, Decode<TrainingJob>(request["job"]));
    return Train(trainer, candidate, std::move(job), options, parent);
  }
  auto& engine = dynamic_cast<BuiltInTrainer&>(trainer);
  if (kind == "check") return engine.Check(candidate, request["with_baseline"] == true);
  if (kind == "pace")
    return engine.MeasureRun(candidate, request["flops_per_step"].number().value_or(0));
  const FolderLocks locks(options.out);
  if (!locks.ReserveThisHost()) return Json();
  std::vector<const Candidate*> timed;
  for (const Json& place : *request["candidates"].array()) timed.push_back(&At(study, place));
  return engine.TimeSteps(timed, static_cast<int>(request["threads"].integer().value_or(1)));
} catch (const ShapeError& error) {
  return absl::AbortedError(error.what());
}

}  // namespace

std::unique_ptr<TrainerBackend> MakeTrainer(Study& study, const SweepOptions& options) {
  if (study.suite.external) return std::make_unique<ExternalTrainer>(study, options);
  return std::make_unique<BuiltInTrainer>(study, options);
}

absl::Status ServeParent(std::vector<std::string> program) {
  DeferInterrupts();
  prctl(PR_SET_NAME, "ablate worker");
  setvbuf(stdout, nullptr, _IOLBF, 0);  // so that a crash loses nothing that was printed
  // If memory runs out, lose only a run.
  if (program.empty()) std::ofstream("/proc/self/oom_score_adj") << 1000;

  LineChannel parent(Subprocess::kMessageDescriptor, LineChannel::Content::kMessages);
  const Json greeting = Json::Parse(parent.Receive().value_or("")).value_or(Json());
  if (greeting["tasks"].array() == nullptr)
    return absl::InvalidArgumentError("workers are started by `ablate run`, not by hand");
  ABSL_ASSIGN_OR_RETURN(SweepOptions options, Decode<SweepOptions>(greeting["options"]));
  options.program = std::move(program);
  ABSL_ASSIGN_OR_RETURN(Suite suite, options.suite.Load());
  Study study(std::move(suite));
  for (StudyTask& task : study.tasks) {
    const Json& found = greeting["tasks"].array()->at(task.index);
    task.info = {.shape = ShapeFromJson(found["shape"]), .data_hash = *found["data_hash"].string()};
    task.program = found["program"];
  }

  const std::unique_ptr<TrainerBackend> trainer = MakeTrainer(study, options);
  while (const std::optional<std::string> line = parent.Receive()) {
    ABSL_ASSIGN_OR_RETURN(const Json request, Json::Parse(*line));
    const absl::StatusOr<Json> answer = Answer(request, *trainer, study, options, parent);
    DieIfInterrupted();
    const Json reply = Json::Object{{"code", answer.status().raw_code()},
                                    {"message", answer.status().message()},
                                    {"answer", answer.value_or(Json())}};
    parent.Send(absl::StrCat(kReplyWord, reply.Compact()));
  }
  return absl::OkStatus();
}

}  // namespace ablate
