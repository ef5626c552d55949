#include "harness/check/subject.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/status/status_macros.h"
#include "harness/check/sample.h"
#include "harness/ops/arithmetic.h"
#include "harness/ops/indexing.h"

namespace ablate::check {
namespace {

constexpr double kMaxNoise = 0.3;
constexpr double kTameState = 20;

double NoiseBound(const Shape& shape) {
  if (shape.rank() < 2) return kMaxNoise;
  return std::min(kMaxNoise, 0.7 / std::sqrt(std::max(shape[-1], shape[-2])));
}

struct Forward {
  Forward(const Model& model, const Batch& batch, Context context)
      : scored(batch), states(model.Forward(batch, context)) {
    const Readout& readout = model.readout();
    const Tensor features = readout.Select(states, scored);
    losses = context.training ? readout.TrainingLosses(features, batch, scored)
                              : readout.LossesOf(readout.Scores(features), batch, scored);
    if (context.training) auxiliary = std::move(context.auxiliary_losses);
  }

  ScoredPlaces scored;
  States states;
  Losses losses;
  std::vector<Tensor> auxiliary;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Subject>> Subject::Make(const ModelConfig& config,
                                                       const TaskShape& task) {
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Model> model, Model::Build(config, task));
  return std::make_unique<Subject>(std::move(model));
}

// A deep model without norms relies on small weights, and gets less noise if it would explode.
Subject::Subject(std::unique_ptr<Model> model) : model_(std::move(model)) {
  const Batch batch = Sample(0, kShortLength);
  for (const double amount : {1.0, 0.3, 0.1, 0.01}) {
    Randomize(amount);
    const std::vector<float> states = Observe(batch, Mode::kEvaluation)[0].states;
    if (std::ranges::all_of(states, [](float x) { return std::abs(x) < kTameState; })) break;
  }
}

Subject::Subject(std::unique_ptr<Model> model, std::span<const float> weights)
    : model_(std::move(model)) {
  model_->Initialize(Random(0));
  std::ranges::copy(weights, parameters().values().begin());
}

void Subject::Randomize(double amount) {
  model_->Initialize(Random(0).Fork("weights"));
  for (const ParameterStore::Entry& entry : parameters().entries()) {
    Random random = Random(0).Fork("weight noise").Fork(entry.name);
    const double bound = amount * NoiseBound(entry.shape);
    for (float& value : parameters().values(entry)) {
      // At least half the bound, so that no lone gate lands near zero.
      const double draw = random.Uniform() - 0.5;
      value += bound * (draw + std::copysign(0.5, draw));
    }
  }
}

Batch Subject::Sample(int64_t number, int64_t max_length) const {
  return DrawBatch(model_->config().architecture, task(), max_length,
                   Random(0).Fork("sample").Fork(number));
}

// Inference knows nothing of a row's place, so an evaluation that draws noise fails on shards.
Context Subject::ContextFor(Mode mode, int64_t first_row) {
  if (mode == Mode::kEvaluation) return {};
  return {.training = true, .noise = {Random(0).Fork("noise"), first_row}};
}

std::vector<Outputs> Subject::Observe(const Batch& batch, Mode mode, int64_t first_row) {
  const Pass pass(arena_, {});
  parameters().Bind();
  const Forward forward(*model_, batch, ContextFor(mode, first_row));
  const Tensor& h = forward.states.values;
  const int64_t targets_in_row = std::ssize(batch.targets) / batch.rows();
  const bool per_position = !IsPooled(task().prediction);

  std::vector<Outputs> rows(batch.rows());
  for (int64_t row = 0; row < batch.rows(); ++row) {
    const float* first = h.data() + row * h.dim(1) * h.dim(2);
    rows[row].width = h.dim(2);
    rows[row].has_loss_ahead = static_cast<bool>(forward.losses.ahead);
    rows[row].states.assign(first, first + forward.states.lengths.data()[row] * h.dim(2));
    if (per_position) rows[row].losses.resize(batch.input.lengths[row]);
    for (const Tensor& loss : forward.auxiliary) rows[row].auxiliary.push_back(loss.data()[row]);
  }
  const Tensor& task_losses = forward.losses.task;
  const Tensor& penalties = forward.losses.penalty;
  for (int64_t i = 0; i < task_losses.size() && forward.scored.places[i] != kUnscored; ++i) {
    const int64_t place = forward.scored.places[i];
    Outputs& row = rows[place / targets_in_row];
    float& loss = per_position ? row.losses[place % targets_in_row] : row.class_loss.emplace_back();
    loss = task_losses.data()[i] + (penalties ? penalties.data()[i] : 0);
  }
  return rows;
}

std::vector<Tensor> Subject::Signals(const Batch& batch, Mode mode) const {
  const Forward forward(*model_, batch, ContextFor(mode));
  const auto& [h, lengths] = forward.states;
  const Tensor scored = Tensor::Filled(forward.losses.task.shape(), [&](std::span<float> flags) {
    std::ranges::transform(forward.scored.places, flags.begin(),
                           [](int32_t place) { return place == kUnscored ? 0 : 1; });
  });
  std::vector<Tensor> signals = forward.auxiliary;
  signals.push_back(h * LengthMask(lengths, 0, h.dim(1)));
  signals.push_back(forward.losses.task * scored);
  if (forward.losses.penalty) signals.push_back(forward.losses.penalty * scored);
  if (forward.losses.ahead) signals.push_back(forward.losses.ahead * scored);
  return signals;
}

}  // namespace ablate::check
