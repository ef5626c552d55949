#include "harness/check/coordinates.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "harness/check/sample.h"
#include "harness/model/mup.h"
#include "harness/training/learner.h"

namespace ablate {
namespace {

constexpr int64_t kSteps = 4;
constexpr double kRate = 1e-3;  // low enough that no activation saturates
constexpr int64_t kLength = 33;
constexpr int64_t kMinWidth = 64;  // below it, chance outweighs the trend
constexpr int64_t kMaxParameters = 12'000'000;
// Halfway from flat, as under muP, to the first power, as without it.
constexpr double kMaxExponent = 0.5;

using Activations = std::map<std::string, std::vector<float>>;

Activations Observe(const Model& model, const Batch& batch) {
  Activations seen;
  const auto keep = [&seen](const std::string& name, const Tensor& x) {
    seen[name].assign(x.values().begin(), x.values().end());
  };
  Arena arena;
  const Pass pass(arena, {});
  model.parameters().Bind();
  Context context = {.on_stack = [&](const StackResult& stack, Side side) {
    const char* const owner = side == Side::kEncoder ? "the encoder's " : "the decoder's ";
    keep(absl::StrCat(owner, "input"), stack.layers.front());
    for (size_t i = 1; i < stack.layers.size(); ++i) {
      keep(absl::StrCat(owner, "layer ", i), stack.layers[i]);
    }
  }};
  const Readout& readout = model.readout();
  keep("the logits",
       readout.Scores(readout.Select(model.Forward(batch, context), ScoredPlaces(batch))));
  return seen;
}

// On one batch, so that the steps agree in direction as those of real training do.
std::map<std::string, double> MeanChanges(Model& model, const TrainingConfig& training) {
  const Batch batch =
      check::DrawBatch(model.config().architecture, model.task(), kLength, Random(1));
  model.Initialize(Random(2));
  const Activations before = Observe(model, batch);
  Learner learner(model, training, Random(3), 1);
  for (int64_t step = 0; step < kSteps; ++step) learner.Step(step, batch);
  std::map<std::string, double> changes;
  for (const auto& [name, after] : Observe(model, batch)) {
    double sum = 0;
    for (size_t i = 0; i < after.size(); ++i) sum += std::abs(after[i] - before.at(name)[i]);
    changes[name] = sum / static_cast<double>(after.size());
  }
  return changes;
}

// Null if it cannot be built, or is too large.
std::unique_ptr<Model> Copy(const ModelConfig& config, double factor, const TaskShape& shape) {
  if (const double heads = config.heads * factor; heads != std::floor(heads)) return nullptr;
  std::unique_ptr<Model> model = Model::Build(Widened(config, factor), shape).value_or(nullptr);
  return model && model->parameters().count() <= kMaxParameters ? std::move(model) : nullptr;
}

}  // namespace

std::string CoordinateReport::Fault() const {
  const double widths = static_cast<double>(wide_width) / static_cast<double>(narrow_width);
  for (const auto& [name, narrow, wide] : changes) {
    if (narrow == wide || std::abs(std::log(wide / narrow)) <= kMaxExponent * std::log(widths)) {
      continue;
    }
    return absl::StrFormat("training moves %s by %.2g at width %d, and by %.2g at width %d", name,
                           narrow, narrow_width, wide, wide_width);
  }
  return "";
}

absl::StatusOr<CoordinateReport> MeasureCoordinates(const ModelConfig& model,
                                                    const TaskShape& shape,
                                                    TrainingConfig training) {
  training.steps = kSteps;
  training.shards = 1;
  training.learning_rate = kRate;
  training.schedule = {"constant"};
  training.warmup = training.weight_decay = training.clip = 0;
  ModelConfig plain = model;
  plain.dropout = 0;
  double factor = std::exp2(std::ceil(std::log2(static_cast<double>(kMinWidth) / model.width)));
  std::unique_ptr<Model> narrow;
  while (!(narrow = Copy(plain, factor, shape)) && factor < 1) factor *= 2;
  std::unique_ptr<Model> wide = Copy(plain, 8 * factor, shape);
  if (!wide) wide = Copy(plain, 4 * factor, shape);
  if (!narrow || !wide) {
    return absl::FailedPreconditionError(
        "too large for the coordinate check; check it at a smaller size");
  }
  CoordinateReport report = {narrow->config().width, wide->config().width};
  const std::map<std::string, double> at_wide = MeanChanges(*wide, training);
  for (const auto& [name, change] : MeanChanges(*narrow, training)) {
    report.changes.push_back({name, change, at_wide.at(name)});
  }
  return report;
}

}  // namespace ablate
