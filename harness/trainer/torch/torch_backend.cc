#include "harness/trainer/torch/torch_backend.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/registry.h"
#include "harness/graph/torch_model.h"
#include "harness/training/decoding.h"
#include "harness/training/optimizer.h"
#include "harness/training/schedule.h"

namespace ablate {
namespace {

// Those of python/optimizers.py.
constexpr auto kTorchOptimizers = std::to_array<std::string_view>(
    {"adafactor", "adamw", "lion", "muon", "schedule_free", "soap"});

// Where each tensor is among the trained or the frozen numbers.
Json Layout(const TorchModel& written) {
  Json layout = Json::Array();
  int64_t frozen = 0;
  for (const auto& [name, entry, transposed] : written.weights) {
    Json shape = Json::Array();
    for (int axis = 0; axis < entry->shape.rank(); ++axis) shape.Append(entry->shape[axis]);
    layout.Append(Json::Object{
        {"name", name},
        {"shape", shape},
        {"transposed", transposed},
        {"frozen", entry->init.frozen},
        {"offset", entry->init.frozen ? std::exchange(frozen, frozen + entry->shape.size())
                                      : entry->offset}});
  }
  return layout;
}

}  // namespace

absl::StatusOr<PythonProcesses*> TorchHost::Processes(int64_t count, int threads) {
  if (processes_ == nullptr || processes_->count() != count || threads_ != threads ||
      !processes_->status().ok()) {
    processes_.reset();
    ABSL_ASSIGN_OR_RETURN(processes_, PythonProcesses::Start(count, threads));
    threads_ = threads;
  }
  return processes_.get();
}

int64_t PartsOfBatch(const TrainingConfig& training, const TrainerChoice& choice) {
  const int64_t each = (training.shards + choice.processes - 1) / choice.processes;
  return std::clamp<int64_t>(training.batch / choice.processes, 1, each) * choice.processes;
}

absl::Status CheckTrainable(const TrainingConfig& training, const TrainerChoice& choice) {
  const OptimizerKind& optimizer = OptimizerOf(training);
  if (!IsBuiltInSource(optimizer.source_file) ||
      std::ranges::count(kTorchOptimizers, optimizer.name) == 0) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the optimizer '", optimizer.name, "' is written in C++, and has no form in PyTorch"));
  }
  const int64_t rows =
      training.examples > 0 ? std::min(training.examples, training.batch) : training.batch;
  if (rows >= choice.processes) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(choice.processes,
                                                 " processes cannot share a batch of ", rows,
                                                 "; give fewer, or raise training.batch"));
}

TorchBackend::TorchBackend(TorchHost& host, const Setup& setup, Model& model,
                           const TrainingConfig& training, Random noise)
    : model_(model), training_(training), noise_(noise) {
  not_started_ = Open(host, setup);
}

absl::Status TorchBackend::Open(TorchHost& host, const Setup& setup) {
  ABSL_RETURN_IF_ERROR(CheckTrainable(training_, setup.choice));
  // Runs that differ only in their rate have one source, and so share what has been compiled.
  TrainingConfig any_rate = training_;
  any_rate.learning_rate = 1;
  ABSL_ASSIGN_OR_RETURN(const TorchModel written,
                        WriteTorchModel(model_, any_rate, "The model of a run."));
  ABSL_ASSIGN_OR_RETURN(python_, host.Processes(setup.choice.processes, setup.threads));
  std::vector<float> frozen;
  for (const auto& [entry, values] : model_.parameters().frozen())
    frozen.insert(frozen.end(), values.begin(), values.end());
  const TaskShape& task = model_.task();
  const Json settings = Json::Object{
      {"source", written.source},
      {"layout", Layout(written)},
      {"buffer_size", model_.parameters().buffer_size()},
      {"outputs", task.prediction == Prediction::kTokens ? task.vocabulary : task.outputs},
      {"pooled", IsPooled(task.prediction)},
      {"device", setup.choice.device},
      {"compile", setup.choice.compile},
      {"bf16", training_.precision == Precision::kBf16},
      {"parts", PartsOfBatch(training_, setup.choice)},
      {"batch", training_.batch},
      {"clip", training_.clip},
      {"cautious_decay", training_.cautious_decay},
      {"optimizer_options", ToJson(training_.optimizer.options.values())}};
  python_->Ask(Json::Object{{"kind", "open"}, {"version", setup.version}, {"settings", settings}},
               std::array{SentArray("frozen", frozen)});
  optimizer_state_ = Pages(Answer()["state_size"].integer().value_or(0));
  TorchBackend::Send(State::kWeights);
  return absl::OkStatus();
}

Json TorchBackend::Answer(std::vector<ReceivedArray> arrays) {
  return python_ == nullptr ? Json() : python_->Answer(std::move(arrays));
}

void TorchBackend::Ask(Json request, const Batch& batch) {
  if (python_ == nullptr) return;
  request.Set("rows", batch.rows());
  request.Set("length", batch.input.length);
  request.Set("source_length", batch.source.length);
  const std::array<SentArray, 8> arrays = {{{"tokens", batch.input.tokens},
                                            {"vectors", batch.input.vectors},
                                            {"lengths", batch.input.lengths},
                                            {"source_tokens", batch.source.tokens},
                                            {"source_vectors", batch.source.vectors},
                                            {"source_lengths", batch.source.lengths},
                                            {"targets", batch.targets},
                                            {"target_values", batch.target_values}}};
  python_->Ask(std::move(request), arrays);
}

void TorchBackend::WarmUp(const Batch& batch) {
  Ask(Json::Object{{"kind", "warm_up"}, {"progress", 0.0}, {"seed", 0}}, batch);
  Answer();
}

void TorchBackend::StartStep(int64_t step, const Batch& batch) {
  Ask(Json::Object{{"kind", "step"},
                   {"step", step},
                   {"rate", LearningRate(training_, step)},
                   {"progress", static_cast<double>(step) / static_cast<double>(training_.steps)},
                   {"seed", noise_.Fork(step).Bits() >> 2}},
      batch);
}

double TorchBackend::FinishStep() {
  const Json answer = Answer();
  gradient_norm_ =
      answer["gradient_norm"].number().value_or(std::numeric_limits<double>::quiet_NaN());
  return answer["loss"].number().value_or(std::numeric_limits<double>::quiet_NaN());
}

void TorchBackend::Fetch(State state) {
  if (python_ == nullptr) return;
  std::vector<ReceivedArray> arrays = {model_.parameters().values()};
  if (state == State::kWeightsAndOptimizer) arrays.emplace_back(optimizer_state());
  python_->Ask(Json::Object{{"kind", "fetch"}, {"optimizer", arrays.size() > 1}});
  Answer(std::move(arrays));
}

void TorchBackend::Send(State state) {
  if (python_ == nullptr) return;
  std::vector<SentArray> arrays = {
      {"weights", std::span<const float>(model_.parameters().values())}};
  if (state == State::kWeightsAndOptimizer)
    arrays.emplace_back("optimizer", std::span<const float>(optimizer_state()));
  python_->Ask(Json::Object{{"kind", "load"}}, arrays);
  Answer();
}

Predictions TorchBackend::Predict(const Batch& batch) {
  const bool real_valued = IsRealValued(model_.task().prediction);
  Predictions all = {.losses = std::vector<float>(batch.targets.size()),
                     .choices = std::vector<int32_t>(real_valued ? 0 : batch.targets.size()),
                     .values = std::vector<float>(batch.target_values.size())};
  Ask(Json::Object{{"kind", "predict"}}, batch);
  Answer({std::span(all.losses),
          real_valued ? ReceivedArray(std::span(all.values)) : std::span(all.choices)});
  return all;
}

// Each token recomputes its prefix.
std::vector<std::vector<int32_t>> TorchBackend::Generate(const Batch& prompts, int64_t most_tokens,
                                                         int32_t end_token) {
  const int64_t rows = prompts.rows();
  std::vector<std::vector<int32_t>> fed(rows);
  const auto feed = [&](const std::vector<int32_t>& tokens) {
    const int64_t count = std::ssize(tokens) / rows;
    Batch batch = {.source = prompts.source, .input = {.length = std::ssize(fed[0]) + count}};
    batch.input.lengths.assign(rows, static_cast<int32_t>(batch.input.length));
    for (int64_t row = 0; row < rows; ++row) {
      fed[row].insert(fed[row].end(), tokens.begin() + row * count,
                      tokens.begin() + (row + 1) * count);
      batch.input.tokens.insert(batch.input.tokens.end(), fed[row].begin(), fed[row].end());
    }
    std::vector<int32_t> next(rows);
    Ask(Json::Object{{"kind", "next_tokens"}}, batch);
    Answer({std::span(next)});
    return next;
  };
  return DecodeGreedily(feed, model_.task().max_length, prompts.input, most_tokens, end_token);
}

double TorchBackend::Examine(const Batch& batch, double progress, std::span<float> scores,
                             std::span<float> gradient) {
  Ask(Json::Object{{"kind", "examine"}, {"progress", progress}}, batch);
  return Answer({scores, gradient})["objective"].number().value_or(
      std::numeric_limits<double>::quiet_NaN());
}

}  // namespace ablate
