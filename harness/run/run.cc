#include "harness/run/run.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <memory>
#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/json.h"
#include "base/process/stopwatch.h"
#include "base/random.h"
#include "harness/probe/trained_run.h"
#include "harness/run/tracer.h"
#include "harness/run/weights.h"
#include "harness/task/watched_predictor.h"
#include "harness/training/inference.h"
#include "harness/training/training_set.h"

namespace ablate {
namespace {

constexpr double kNotMeasured = std::numeric_limits<double>::quiet_NaN();

// A large model saves less often than asked, so that this takes at most a twentieth of its time.
constexpr double kPausePerCheckpointSecond = 20;

// No stream depends on the variant, so variants share batches and initial values.
Random BatchStream(int64_t seed) { return Random(seed).Fork("batches"); }
Random NoiseStream(int64_t seed) { return Random(seed).Fork("noise"); }
Random WeightStream(const RunSpec& spec) {
  return Random(spec.seed).Fork("weights").Fork(spec.init_seed);
}

// Whether the validation loss ends clearly above its least, while the training loss went on
// falling.
bool Overfits(std::span<const CurvePoint> curve) {
  constexpr double kShareOfBest = 0.005;
  constexpr double kShareOfProgress = 0.002;  // so that wobbles of a loss near zero do not count
  const CurvePoint best = std::ranges::min(curve.subspan(1), {}, &CurvePoint::validation_loss);
  const double rise = curve.back().validation_loss - best.validation_loss;
  return curve.back().training_loss < best.training_loss &&
         rise > std::max(kShareOfBest * best.validation_loss,
                         kShareOfProgress * (curve.front().validation_loss - best.validation_loss));
}

class Run {
 public:
  Run(const RunSpec& spec, const RunHooks& hooks, Model& model, RunRecord record)
      : spec_(spec),
        hooks_(hooks),
        model_(model),
        backend_(spec.backend(model, spec.training, NoiseStream(spec.seed), spec.threads)),
        curve_batches_(spec.task->CurveBatches()),
        record_(std::move(record)),
        tracer_(spec, model, backend_->trains_in_place(), record_.traces) {
    if (spec.training.examples > 0) {
      training_set_.emplace(*spec.task, spec.training.examples, BatchStream(spec.seed));
    }
    const bool can_choose = spec.task->info().has_validation && !curve_batches_.empty();
    if (spec.training.score_at == ScoreAt::kBest ||
        (spec.training.score_at == ScoreAt::kAuto && can_choose)) {
      best_parameters_.resize(model.parameters().buffer_size());
    }
  }

  absl::StatusOr<RunRecord> Execute() {
    absl::StatusOr<RunRecord> record = TrainAndScore();
    ABSL_RETURN_IF_ERROR(backend_->status());
    return record;
  }

 private:
  absl::StatusOr<RunRecord> TrainAndScore() {
    ABSL_RETURN_IF_ERROR(backend_->status());
    Resume();
    if (record_.curve.empty()) {
      tracer_.Start();
      AddCurvePoint();
    }
    while (record_.steps < spec_.training.steps) {
      Step();
      if (record_.status != RunStatus::kOk) break;
      if (!KeepGoing()) return Suspend();
      if (since_checkpoint_.seconds() >= std::max(spec_.checkpoint_seconds, checkpoint_pause_))
        Checkpoint();
    }
    if (record_.status == RunStatus::kOk && !Evaluate()) return Suspend();
    backend_->Fetch(Backend::State::kWeights);
    ABSL_RETURN_IF_ERROR(backend_->status());
    if (record_.status == RunStatus::kOk && spec_.check) {
      record_.message = spec_.check(model_).value_or("");
      if (!record_.message.empty()) record_.status = RunStatus::kInvalid;
    }
    if (record_.status == RunStatus::kOk && spec_.split == Split::kTest) {
      const absl::Status probed = Examine();
      if (absl::IsCancelled(probed)) return Suspend();
      ABSL_RETURN_IF_ERROR(probed);
    }
    if (record_.status == RunStatus::kOk && !spec_.final_weights.empty()) {
      ABSL_RETURN_IF_ERROR(SaveWeights(model_, spec_.final_weights));
    }
    tracer_.Finish();
    return std::move(record_);
  }

  TrainingState state() {
    return {model_.parameters().values(), backend_->optimizer_state(), best_parameters_};
  }

  // The first of the curve's points with the least validation loss, the untrained model's aside.
  int64_t BestStep() const {
    return std::ranges::min_element(record_.curve.begin() + 1, record_.curve.end(), {},
                                    &CurvePoint::validation_loss)
        ->step;
  }

  bool KeepGoing() const {
    return backend_->status().ok() && hooks_.keep_going(static_cast<double>(record_.steps) /
                                                        static_cast<double>(spec_.training.steps));
  }

  Batch BatchOf(int64_t step) const {
    const int64_t rows = spec_.training.batch;
    return training_set_ ? training_set_->BatchOf(step, rows)
                         : spec_.task->TrainingBatch(BatchStream(spec_.seed), step, rows);
  }

  void Step() {
    const int64_t step = record_.steps++;
    if (!next_batch_) backend_->WarmUp(next_batch_.emplace(BatchOf(step)));
    const auto interval = [&](int64_t done) {
      return done * kCurveIntervals / spec_.training.steps;
    };
    const bool is_point = interval(step + 1) > interval(step);
    tracer_.BeforeStep(record_.steps, is_point);
    const Stopwatch stopwatch;
    backend_->StartStep(step, *next_batch_);
    if (step + 1 < spec_.training.steps) next_batch_ = BatchOf(step + 1);
    const double loss = backend_->FinishStep();
    record_.training_seconds += stopwatch.seconds();
    loss_sum_ += loss;
    tracer_.AfterStep(record_.steps, is_point, loss, backend_->gradient_norm());

    if (!std::isfinite(loss)) {
      record_.status = RunStatus::kDiverged;
    } else if (is_point) {
      AddCurvePoint();
      if (!best_parameters_.empty() && BestStep() == record_.steps) {
        backend_->Fetch(Backend::State::kWeights);
        std::ranges::copy(model_.parameters().values(), best_parameters_.begin());
      }
    }
  }

  // Its training loss is the mean since the last point.
  void AddCurvePoint() {
    const Stopwatch stopwatch;
    WatchedPredictor watched(*backend_, [this](int64_t) {
      KeepGoing();  // only as a sign of life: a checkpoint must not hold half a point
      return true;
    });
    const int64_t steps = record_.curve.empty() ? 0 : record_.steps - record_.curve.back().step;
    record_.curve.push_back(
        {.step = record_.steps,
         .flops = static_cast<double>(record_.steps) * record_.flops_per_step,
         .seconds = record_.training_seconds,
         .training_loss = steps > 0 ? loss_sum_ / static_cast<double>(steps) : kNotMeasured,
         .validation_loss = ScoreBatches(curve_batches_, watched).loss});
    loss_sum_ = 0;
    record_.evaluation_seconds += stopwatch.seconds();
    hooks_.on_curve(record_.curve);
  }

  // Under `score_at: auto`, a run that overfits is scored at its best step, if the main metric on
  // the whole validation split agrees: an accuracy may still rise while the loss does.
  void ChooseStep(Predictor& model) {
    const std::span<float> weights = model_.parameters().values();
    if (spec_.training.score_at == ScoreAt::kAuto) {
      if (!Overfits(record_.curve)) return;
      backend_->Fetch(Backend::State::kWeights);
      const TaskInfo& task = spec_.task->info();
      const auto merit_then_swap = [&] {
        const double score =
            spec_.task->Evaluate(Split::kValidation, model).metrics.at(task.metric);
        std::ranges::swap_ranges(weights, best_parameters_);
        backend_->Send(Backend::State::kWeights);
        return task.higher_is_better ? score : -score;
      };
      const double at_last = merit_then_swap();
      record_.scored_step = merit_then_swap() > at_last ? BestStep() : record_.steps;
    } else {
      record_.scored_step = BestStep();
    }
  }

  // False if it was stopped.
  bool Evaluate() {
    // The last update may have broken the model, which an accuracy would not show.
    if (!curve_batches_.empty() && !std::isfinite(record_.curve.back().validation_loss)) {
      record_.status = RunStatus::kDiverged;
      return true;
    }
    const Stopwatch stopwatch;
    WatchedPredictor watched(*backend_, [this](int64_t) { return KeepGoing(); });
    if (!best_parameters_.empty() && !record_.scored_step) {
      ChooseStep(watched);
      if (!watched.status().ok()) record_.scored_step.reset();
    }
    if (record_.scored_step == BestStep()) {
      std::ranges::copy(best_parameters_, model_.parameters().values().begin());
      backend_->Send(Backend::State::kWeights);
    }
    Scores scores = spec_.task->Evaluate(spec_.split, watched);
    if (!watched.status().ok()) return false;
    record_.evaluation_seconds += stopwatch.seconds();
    if (!std::isfinite(scores.metrics.at(spec_.task->info().metric))) {
      record_.status = RunStatus::kDiverged;
    }
    SplitScores& kept = spec_.split == Split::kTest ? record_.test : record_.validation;
    kept.metrics = std::move(scores.metrics);
    kept.by_length = std::move(scores.by_length);
    return true;
  }

  absl::Status MeasureGap(const Batch& set, Metrics& metrics) {
    WatchedPredictor watched(*backend_, [this](int64_t) { return KeepGoing(); });
    const double seen = ScoreBatches(CutIntoParts(set, spec_.training.batch), watched).loss;
    const double unseen = ScoreBatches(TestBatches(*spec_.task), watched).loss;
    metrics.insert({{"training_loss", seen}, {"held_out_loss", unseen}, {"gap", unseen - seen}});
    return watched.status();
  }

  // The gap and the probes. A run that is stopped here starts them again.
  absl::Status Examine() {
    const Stopwatch stopwatch;
    Metrics& metrics = record_.test.metrics;
    if (training_set_) {
      ABSL_RETURN_IF_ERROR(MeasureGap(training_set_->all(), metrics));
    }
    // Probes look inside the model, so they use our engine whatever trained it.
    Inference inference(model_, spec_.threads, spec_.training.precision);
    const TrainedRun run = {
        .task = *spec_.task,
        .trained = inference,
        .training = spec_.training,
        .threads = spec_.threads,
        .batches = BatchStream(spec_.seed),
        .random = Random(spec_.seed).Fork("probes"),
        .untrained =
            [this](const TaskShape& shape) {
              RunSpec other = spec_;
              other.shape = shape;
              return StartingModel(other);
            },
        .heartbeat = [this] { return KeepGoing() ? absl::OkStatus() : absl::CancelledError(); }};
    for (const auto& [kind, options] : spec_.probes) {
      ABSL_RETURN_IF_ERROR(kind->measure(options, run, metrics));
    }
    record_.evaluation_seconds += stopwatch.seconds();
    return absl::OkStatus();
  }

  absl::Status Suspend() {
    Checkpoint();
    return absl::CancelledError("the run was stopped");
  }

  void Checkpoint() {
    if (spec_.checkpoint.empty()) return;
    const Stopwatch stopwatch;
    backend_->Fetch(Backend::State::kWeightsAndOptimizer);
    if (!backend_->status().ok()) return;
    const Json note = Json::Object{{"record", SerializeRecord(record_)},
                                   {"loss_sum_bits", std::bit_cast<int64_t>(loss_sum_)}};
    const absl::Status saved = SaveCheckpoint(state(), note.Compact(), spec_.checkpoint);
    if (!saved.ok()) hooks_.warn(absl::StrCat(saved.message(), "; going on without a checkpoint"));
    since_checkpoint_ = {};
    checkpoint_pause_ =
        stopwatch.seconds() > 1 ? kPausePerCheckpointSecond * stopwatch.seconds() : 0;
  }

  void Resume() {
    if (spec_.checkpoint.empty()) return;
    const auto accept = [this](const std::string& text) {
      const Json note = Json::Parse(text).value_or(Json());
      const std::string* const stored = note["record"].string();
      absl::StatusOr<RunRecord> record = ParseRecord(stored == nullptr ? "" : *stored);
      if (!record.ok() || record->id != record_.id || ForcedAt(*record) < ForcedAt(record_))
        return false;
      record_.steps = record->steps;
      record_.curve = std::move(record->curve);
      record_.traces = std::move(record->traces);
      record_.scored_step = record->scored_step;
      record_.training_seconds = record->training_seconds;
      record_.evaluation_seconds = record->evaluation_seconds;
      loss_sum_ = std::bit_cast<double>(note["loss_sum_bits"].integer().value_or(0));
      return true;
    };
    const absl::Status loaded = LoadCheckpoint(spec_.checkpoint, accept, state());
    if (loaded.ok()) backend_->Send(Backend::State::kWeightsAndOptimizer);
    if (!loaded.ok() && !absl::IsNotFound(loaded)) {
      hooks_.warn(absl::StrCat(loaded.message(), "; starting its run again"));
    }
  }

  const RunSpec& spec_;
  const RunHooks& hooks_;
  Model& model_;
  std::unique_ptr<Backend> backend_;
  std::optional<Batch> next_batch_;
  std::vector<Batch> curve_batches_;
  std::optional<TrainingSet> training_set_;
  std::vector<float> best_parameters_;  // so far, if they are to be scored
  RunRecord record_;
  Tracer tracer_;
  double loss_sum_ = 0;  // since the last point of the curve
  Stopwatch since_checkpoint_;
  double checkpoint_pause_ = 0;
};

}  // namespace

int64_t ForcedAt(const RunRecord& record) {
  return record.configuration[kForcedKey].integer().value_or(0);
}

absl::StatusOr<std::unique_ptr<Model>> StartingModel(const RunSpec& spec) {
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Model> model, Model::Build(spec.model, spec.shape));
  model->Initialize(WeightStream(spec));
  if (!spec.initial_weights.empty()) {
    ABSL_RETURN_IF_ERROR(LoadWeights(spec.initial_weights, *model));
  }
  return model;
}

absl::StatusOr<RunRecord> ExecuteRun(const RunSpec& spec, RunRecord record, const RunHooks& hooks) {
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Model> model, StartingModel(spec));
  return Run(spec, hooks, *model, std::move(record)).Execute();
}

std::vector<Batch> SampleBatches(const Task& task, int64_t rows, int64_t count) {
  std::vector<Batch> batches;
  batches.reserve(count);
  for (int64_t step = 0; step < count; ++step) {
    batches.push_back(task.TrainingBatch(BatchStream(0), step, rows));
  }
  return batches;
}

}  // namespace ablate
