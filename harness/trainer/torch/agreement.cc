#include "harness/trainer/torch/agreement.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status_macros.h"
#include "harness/check/sample.h"
#include "harness/check/subject.h"

namespace ablate {
namespace {

constexpr double kProgress = 0.2;
constexpr double kFloorOfGradients = 0.01;

struct Norms {
  double largest = 0, squares = 0;

  void Add(double number) {
    if (std::isnan(number)) number = std::numeric_limits<double>::infinity();
    largest = std::max(largest, std::abs(number));
    squares += number * number;
  }
};

struct Comparison {
  Comparison(std::span<const float> ours, std::span<const float> theirs) {
    for (size_t i = 0; i < ours.size(); ++i) {
      if (std::isfinite(ours[i])) size.Add(ours[i]);
      if (ours[i] != theirs[i]) difference.Add(double{ours[i]} - theirs[i]);
    }
  }

  Norms size, difference;
};

double ShareOf(double difference, double size) { return difference == 0 ? 0 : difference / size; }

std::vector<float> OurScores(check::Subject& subject, const Batch& batch) {
  const Pass pass(subject.arena(), {});
  subject.parameters().Bind();
  const Readout& readout = subject.model().readout();
  Context context;
  const Tensor scores =
      readout.Scores(readout.Select(subject.model().Forward(batch, context), ScoredPlaces(batch)));
  return {scores.data(), scores.data() + batch.CountScored() * scores.dim(1)};
}

double OurObjective(check::Subject& subject, const Batch& batch, float* gradient) {
  Pass pass(subject.arena(), {.differentiate = true});
  subject.parameters().Bind(gradient);
  Context context = {.training = true, .noise = {.steady = true}, .progress = kProgress};
  const Tensor total =
      subject.model().Loss(batch, {batch.rows(), batch.CountScored()}, context).total;
  pass.Backward(total);
  return *total.data();
}

}  // namespace

absl::StatusOr<Disagreement> CompareWithTorch(TorchHost& host, const std::string& device,
                                              const ModelConfig& config, const TaskShape& task,
                                              int64_t sample) {
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Model> built, Model::Build(config, task));
  Model& model = *built;
  check::Subject subject(std::move(built));
  const Batch batch = subject.Sample(sample, check::kShortLength);
  const std::vector<float> scores = OurScores(subject, batch);
  std::vector<float> gradient(model.parameters().buffer_size());
  const double objective = OurObjective(subject, batch, gradient.data());

  TorchBackend backend(host, {.choice = {.device = device}}, model, {}, Random(0));
  std::vector<float> their_scores(scores.size());
  std::vector<float> their_gradient(gradient.size());
  const double their_objective = backend.Examine(batch, kProgress, their_scores, their_gradient);
  ABSL_RETURN_IF_ERROR(backend.status());

  const Comparison of_scores(scores, their_scores);
  Norms of_objective;
  of_objective.Add(objective - their_objective);
  Disagreement found = {
      .scores = ShareOf(of_scores.difference.largest, of_scores.size.largest),
      .objective = ShareOf(of_objective.largest, std::max(1.0, std::abs(objective)))};
  const Norms all = Comparison(gradient, gradient).size;
  for (const ParameterStore::Entry& tensor : model.parameters().entries()) {
    const auto own = [&](std::span<const float> values) {
      return values.subspan(tensor.offset, tensor.shape.size());
    };
    const auto [size, difference] = Comparison(own(gradient), own(their_gradient));
    const double share =
        ShareOf(difference.largest, std::max(size.largest, kFloorOfGradients * all.largest));
    if (share > found.gradient) found.worst_tensor = tensor.name;
    found.gradient = std::max(found.gradient, share);
    found.gradient_length =
        std::max(found.gradient_length,
                 ShareOf(std::sqrt(difference.squares),
                         std::max(std::sqrt(size.squares), kFloorOfGradients * all.largest)));
  }
  return found;
}

}  // namespace ablate
