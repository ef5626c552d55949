// Our models and our loop, with PyTorch taking the steps; docs/pytorch.md is the manual.

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/amounts.h"
#include "base/names.h"
#include "base/process/resources.h"
#include "base/process/stopwatch.h"
#include "harness/check/sample.h"
#include "harness/graph/torch_model.h"
#include "harness/plan/ids.h"
#include "harness/provenance/provenance.h"
#include "harness/run/pace.h"
#include "harness/trainer/builtin/builtin_trainer.h"
#include "harness/trainer/torch/agreement.h"
#include "harness/trainer/torch/memory.h"
#include "harness/trainer/torch/torch_backend.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

constexpr int64_t kIdleCpuProcessBytes = 300'000'000;
constexpr int64_t kIdleGpuProcessBytes = 2'000'000'000;
constexpr int64_t kHostBytesEach =
    8 * sizeof(float);  // for a parameter: weights in transit, checks
constexpr double kStartupSeconds = 120;
constexpr double kCompilingSeconds = 1800;
constexpr int64_t kBatchesForMemory = 4;
constexpr int64_t kParametersForShortRows = 10'000'000;

// Far above round-off in a large model, and far below any other computation.
constexpr double kScoreTolerance = 1e-3;
constexpr double kGradientTolerance = 2e-2;
constexpr int64_t kSamplesToAgree = 3;  // round-off may flip a router's choice in one

constexpr int kTimingRounds = 7;
constexpr int kWarmRounds = 2;
constexpr double kSecondsEachTimingRound = 0.03;

// Sizes that name no trainer are left to the base class.
class TorchTrainer final : public BuiltInTrainer {
 public:
  using BuiltInTrainer::BuiltInTrainer;

  absl::Status InspectTasks() override {
    ABSL_ASSIGN_OR_RETURN(const TorchInstallation installation, InspectTorch());
    ABSL_RETURN_IF_ERROR(BuiltInTrainer::InspectTasks());
    Study& all = study();
    for (StudyTask& task : all.tasks) task.inspection = Encode(installation);
    for (const auto& [size, choice] : all.suite.trainers) {
      if (choice.name != "torch") continue;
      all.processes = std::max(all.processes, choice.processes);
      if (choice.device == "cuda") all.gpus = std::max(all.gpus, choice.processes);
    }
    all.jobs = std::max<int64_t>(
        1, all.gpus > 0 ? installation.gpus / all.gpus
                        : AvailableResources().cores / (options().threads * all.processes));
    if (installation.gpus < all.gpus) {
      all.runs_here = absl::FailedPreconditionError(
          installation.gpus == 0
              ? absl::StrCat("device cuda needs a GPU, but ", installation.why_no_gpu)
              : absl::StrCat(all.gpus, " processes need a GPU each, but this machine has ",
                             installation.gpus));
    }
    return absl::OkStatus();
  }

  BackendMaker BackendOf(const Candidate& candidate) override {
    if (!InTorch(candidate)) return EngineBackend;
    return [this, &candidate](Model& model, const TrainingConfig& training, Random noise,
                              int threads) {
      const TorchBackend::Setup setup = {ChoiceOf(candidate), threads,
                                         InstallationOf(candidate).version};
      return std::make_unique<TorchBackend>(host_, setup, model, training, noise);
    };
  }

  absl::StatusOr<ModelSummary> Describe(const Candidate& candidate) override {
    ABSL_ASSIGN_OR_RETURN(ModelSummary summary, BuiltInTrainer::Describe(candidate));
    if (!InTorch(candidate)) return summary;
    const TrainerChoice& choice = ChoiceOf(candidate);
    ABSL_ASSIGN_OR_RETURN(const RunSpec spec, Spec(candidate));
    ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Model> model, Model::Build(spec.model, spec.shape));
    ABSL_RETURN_IF_ERROR(CheckTrainable(spec.training, choice));
    ABSL_RETURN_IF_ERROR(WriteTorchModel(*model, spec.training, "").status());
    AddIdentity(choice, InstallationOf(candidate).version, summary);

    const int64_t parts = PartsOfBatch(spec.training, choice);
    int64_t bytes = 0;
    for (const Batch& part :
         SampleBatches(*spec.task, (spec.training.batch + parts - 1) / parts, kBatchesForMemory)) {
      bytes = std::max(bytes, ForecastTorchBytes(*model, spec.training, part, choice.compile));
    }
    summary.on_gpu = choice.device == "cuda";
    summary.peak_bytes = summary.on_gpu ? bytes : bytes * choice.processes;
    summary.helper_bytes =
        kHostBytesEach * summary.parameters +
        choice.processes * (summary.on_gpu ? kIdleGpuProcessBytes : kIdleCpuProcessBytes);
    summary.startup_seconds = choice.compile ? kCompilingSeconds : kStartupSeconds;
    const int64_t room = InstallationOf(candidate).gpu_bytes;
    if (!summary.on_gpu || room == 0 || bytes <= room) return summary;
    return absl::InvalidArgumentError(absl::StrCat(
        "it needs about ", FormatBytes(bytes), " on each GPU, which has ", FormatBytes(room),
        "; raise training.shards, so that less of a batch is held at a time, or --processes"));
  }

  absl::StatusOr<RunRecord> Train(const Candidate& candidate, TrainingJob job,
                                  const RunHooks& hooks) override {
    ABSL_ASSIGN_OR_RETURN(RunRecord record,
                          BuiltInTrainer::Train(candidate, std::move(job), hooks));
    if (!InTorch(candidate) || ChoiceOf(candidate).device != "cuda") return record;
    ABSL_ASSIGN_OR_RETURN(
        PythonProcesses* const python,
        host_.Processes(ChoiceOf(candidate).processes, static_cast<int>(options().threads)));
    python->Ask(Json::Object{{"kind", "gpu"}});
    const Json gpu = python->Answer();
    if (const std::string* name = gpu["name"].string()) record.versions["gpu"] = *name;
    record.peak_bytes = gpu["peak_bytes"].integer().value_or(record.peak_bytes);
    return record;
  }

  // What holds of our model holds of the written one, if the two agree.
  absl::StatusOr<CheckResult> Check(const Candidate& candidate, bool with_baseline) override {
    ABSL_ASSIGN_OR_RETURN(CheckResult result, BuiltInTrainer::Check(candidate, with_baseline));
    if (!InTorch(candidate) || !result.failures.empty()) return result;
    ABSL_ASSIGN_OR_RETURN(const RunSpec spec, Spec(candidate));
    const std::string device =
        InstallationOf(candidate).gpus > 0 ? ChoiceOf(candidate).device : "cpu";
    Disagreement found;
    for (int64_t sample = 0; sample < kSamplesToAgree; ++sample) {
      ABSL_ASSIGN_OR_RETURN(found, CompareWithTorch(host_, device, spec.model, spec.shape, sample));
      if (std::max(found.scores, found.objective) <= kScoreTolerance &&
          found.gradient_length <= kGradientTolerance)
        return result;
    }
    result.failures.push_back(
        absl::StrFormat("agreement: in PyTorch its outputs differ from ours by %.2g of their "
                        "largest, and the gradient of %s by %.2g",
                        found.scores, found.worst_tensor, found.gradient));
    return result;
  }

  absl::StatusOr<Pace> MeasureRun(const Candidate& candidate, double flops_per_step) override {
    // A part of a batch would not keep a GPU busy, nor every process.
    const bool whole = InTorch(candidate) &&
                       (ChoiceOf(candidate).device == "cuda" || ChoiceOf(candidate).processes > 1);
    return BuiltInTrainer::MeasureRun(candidate, whole ? 1 : flops_per_step);
  }

  absl::StatusOr<std::vector<std::vector<double>>> TimeSteps(
      const std::vector<const Candidate*>& candidates, int threads) override {
    if (!InTorch(*candidates.front())) return BuiltInTrainer::TimeSteps(candidates, threads);
    std::vector<std::vector<double>> times;
    for (const Candidate* candidate : candidates) {
      ABSL_ASSIGN_OR_RETURN(times.emplace_back(), TimeOne(*candidate, threads));
    }
    return times;
  }

 private:
  // Our engine does that check on one thread, which can afford only short rows of a large model.
  Batch BatchForLeaks(const Candidate& candidate, const Task& task,
                      const Model& model) const override {
    if (!InTorch(candidate) || model.parameters().count() < kParametersForShortRows)
      return BuiltInTrainer::BatchForLeaks(candidate, task, model);
    return check::DrawBatch(model.config().architecture, model.task(), check::kShortLength,
                            Random(0));
  }

  const TrainerChoice& ChoiceOf(const Candidate& candidate) const {
    return study().suite.trainers.at(candidate.row->size);
  }
  bool InTorch(const Candidate& candidate) const { return ChoiceOf(candidate).name == "torch"; }
  static TorchInstallation InstallationOf(const Candidate& candidate) {
    return Decode<TorchInstallation>(candidate.row->task->inspection).value_or(TorchInstallation());
  }

  // The precision and the shards are in the identity already.
  static void AddIdentity(const TrainerChoice& choice, const std::string& version,
                          ModelSummary& summary) {
    const Json trainer = Json::Object{{"name", choice.name},
                                      {"device", choice.device},
                                      {"processes", choice.processes},
                                      {"compile", choice.compile}};
    summary.configuration.Set("trainer", trainer);
    summary.source_hashes["trainer/torch"] = SourceHash("torch");
    summary.versions["torch"] = version;
    summary.model_identity =
        HashOf({summary.model_identity, SourceHash("torch"), version, choice.device});
    for (std::string* identity : {&summary.identity, &summary.step_identity})
      *identity = HashOf({*identity, summary.model_identity, trainer});
  }

  absl::StatusOr<std::vector<double>> TimeOne(const Candidate& candidate, int threads) {
    ABSL_ASSIGN_OR_RETURN(const StepCase timed, CaseToTime(candidate));
    ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Model> model,
                          Model::Build(timed.model, timed.shape));
    model->Initialize(Random(0));
    const std::unique_ptr<Backend> backend =
        BackendOf(candidate)(*model, timed.training, Random(0), threads);
    std::vector<double> milliseconds;
    for (int64_t round = -kWarmRounds, step = 0; round < kTimingRounds; ++round) {
      const Stopwatch stopwatch;
      const int64_t first = step;
      do {
        for (const Batch& batch : timed.batches) {
          backend->StartStep(step++ % timed.training.steps, batch);
          backend->FinishStep();
        }
        ABSL_RETURN_IF_ERROR(backend->status());
      } while (stopwatch.seconds() < kSecondsEachTimingRound);
      if (round >= 0)
        milliseconds.push_back(1e3 * stopwatch.seconds() / static_cast<double>(step - first));
    }
    return milliseconds;
  }

  TorchHost host_;
};

const bool kRegistered = RegisterTrainer(
    {.name = "torch",
     .can = Capabilities::All(),
     .in_process = true,
     .engine = [] { return SourceHash("engine"); },
     .resolve = [](Suite suite) { return ResolveSuite(std::move(suite)); },
     .make = [](Study& study, const TrainerOptions& options) -> std::unique_ptr<Trainer> {
       return std::make_unique<TorchTrainer>(study, options);
     }});

}  // namespace
}  // namespace ablate
