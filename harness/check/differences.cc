// Finite differences that work in single precision.
//
// The objective is a sum of all the model's signals with random signs, added in double precision.
// All tensors move at once, each along a random direction and just so far that by its gradient it
// changes the objective by the same amount, so a scalar counts as much as the largest matrix. Two
// step sizes give the derivative, and their disagreement over thousands of outputs measures its
// error, from rounding and curvature alike. A mismatch is bisected down to one tensor.

#include "harness/check/differences.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "absl/strings/str_format.h"
#include "harness/check/sample.h"
#include "harness/ops/arithmetic.h"
#include "harness/tensor/frozen_choices.h"

namespace ablate::check {
namespace {

using Entry = ParameterStore::Entry;

constexpr double kJointChange = 2e-3;    // by all tensors, as a share of a signal's norm
constexpr double kMaxStep = 0.03;        // as a share of the size of a tensor's weights
constexpr double kAllowedError = 0.005;  // of one tensor's change
constexpr double kDeviations = 6;
constexpr double kMinUncertainty = 1e-7;
constexpr double kCoarsestUseful = 0.25;  // tolerance, over one tensor's change
constexpr int kDirections = 2;

double Dot(std::span<const float> a, std::span<const float> b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += static_cast<double>(a[i]) * b[i];
  return sum;
}

double Magnitude(std::span<const float> values) { return std::sqrt(Dot(values, values)); }

// Sizes vary, so that two equal errors do not cancel.
double AroundPlusOrMinusOne(Random& random) {
  const double draw = random.Uniform() - 0.5;
  return draw + std::copysign(0.75, draw);
}

// How far a direction goes along a tensor's gradient. In the first, a fault that every layer has
// adds up.
double Lean(int direction, Random& random) {
  return direction == 0 ? 1 : AroundPlusOrMinusOne(random);
}

// A tensor's step ends at whichever of these it meets first.
struct Limits {
  double change, step;
};

// The objective's change over one step.
struct Comparison {
  bool Disagrees() const { return std::abs(measured - predicted) > tolerance; }

  double predicted = 0;
  double measured = 0;
  double tolerance = 0;
  bool resolved = false;
};

class Differences {
 public:
  Differences(Subject& subject, Mode mode)
      : subject_(subject),
        mode_(mode),
        batch_(subject.Sample(0, kShortLength)),
        origin_(subject.parameters().values().begin(), subject.parameters().values().end()),
        gradient_(std::ssize(origin_)),
        step_(origin_.size()) {
    Differentiate();
  }

  // `direction` names the random directions; `stretch` multiplies the step.
  Comparison Compare(std::span<const Entry> tensors, int direction, double stretch) {
    const double change =
        stretch * kJointChange / std::sqrt(subject_.parameters().entries().size());
    const Limits limits = {change, stretch * kMaxStep};
    Comparison result;
    double largest = 0;
    for (const Entry& tensor : tensors) {
      Random random = Random(direction).Fork(static_cast<int>(mode_)).Fork(tensor.name);
      const double lean = Lean(direction, random);
      const double predicted = ChooseStep(tensor, limits, lean, random);
      result.predicted += predicted;
      largest = std::max(largest, std::abs(predicted));
    }
    const std::vector<double> near = CentralDifference(tensors, 1);
    const std::vector<double> far = CentralDifference(tensors, 2);
    double variance = kMinUncertainty * kMinUncertainty;
    for (size_t i = 0; i < near.size(); ++i) {
      result.measured += weights_[i] * (4 * near[i] - far[i]) / 3;
      variance += std::pow(weights_[i] * (near[i] - far[i]), 2);
    }
    result.tolerance = kDeviations * std::sqrt(variance) + kAllowedError * largest;
    result.resolved = result.tolerance < kCoarsestUseful * change;
    return result;
  }

  bool GradientIsFinite(const Entry& tensor) const {
    return std::isfinite(Magnitude(Of(tensor, gradient_.floats())));
  }

 private:
  static std::span<float> Of(const Entry& tensor, std::span<float> buffer) {
    return buffer.subspan(tensor.offset, tensor.shape.size());
  }

  // Each signal is divided by its norm, so that a lightly weighted auxiliary loss counts in full.
  void Differentiate() {
    Pass pass(subject_.arena(), {.differentiate = true, .choices = &choices_});
    subject_.parameters().Bind(gradient_.floats().data());
    Random random = Random(0).Fork("signs").Fork(static_cast<int>(mode_));
    Tensor objective = Full({}, 0);
    for (const Tensor& signal : subject_.Signals(batch_, mode_)) {
      const double norm = Magnitude(signal.values());
      const float size = norm > 0 ? 1 / norm : 0;
      const Tensor weights = Tensor::Filled(signal.shape(), [&](std::span<float> all) {
        for (float& weight : all) weight = size * AroundPlusOrMinusOne(random);
        weights_.insert(weights_.end(), all.begin(), all.end());
      });
      objective = objective + Sum(signal * weights);
    }
    pass.Backward(objective);
    ParameterStore::ZeroUnreachedGradients();
  }

  // Sets the tensor's step, and returns the change that its gradient predicts. The direction has
  // variance 1 in each weight, and `lean` along the gradient, where chance could leave nothing.
  double ChooseStep(const Entry& tensor, const Limits& limits, double lean, Random random) {
    const std::span<float> step = Of(tensor, step_);
    const std::span<const float> origin = Of(tensor, origin_);
    const std::span<const float> gradient = Of(tensor, gradient_.floats());
    for (float& value : step) value = std::sqrt(12.0) * (random.Uniform() - 0.5);
    const double slope = Magnitude(gradient);
    const double along = slope > 0 ? (lean - Dot(step, gradient) / slope) / slope : 0;
    const double longest = limits.step * Magnitude(origin) / std::sqrt(origin.size());
    const double length = slope * longest > limits.change ? limits.change / slope : longest;
    for (size_t i = 0; i < step.size(); ++i) {
      const float moved = origin[i] + length * (step[i] + along * gradient[i]);
      step[i] = moved - origin[i];  // as rounding will leave it
    }
    return Dot(step, gradient);
  }

  void Move(std::span<const Entry> tensors, float steps) {
    const std::span<float> values = subject_.parameters().values();
    for (const Entry& tensor : tensors) {
      const int64_t end = tensor.offset + tensor.shape.size();
      for (int64_t i = tensor.offset; i < end; ++i) values[i] = origin_[i] + steps * step_[i];
    }
  }

  // Each signal's change over one step, from its values `steps` away on either side.
  std::vector<double> CentralDifference(std::span<const Entry> tensors, float steps) {
    std::vector<double> difference(weights_.size());
    for (const float side : {steps, -steps}) {
      Move(tensors, side);
      choices_.Replay();
      const Pass pass(subject_.arena(), {.choices = &choices_});
      subject_.parameters().Bind();
      auto next = difference.begin();
      for (const Tensor& signal : subject_.Signals(batch_, mode_)) {
        for (const float value : signal.values()) *next++ += value / (2.0 * side);
      }
    }
    Move(tensors, 0);
    return difference;
  }

  Subject& subject_;
  Mode mode_;
  Batch batch_;
  FrozenChoices choices_;
  std::vector<float> weights_;  // of the signals in the objective
  std::vector<float> origin_;
  Pages gradient_;
  std::vector<float> step_;
};

// Later tensors first: a wrong derivative spoils all before it, so the last is nearest the cause.
Fault Blame(Differences& differences, std::span<const Entry> tensors, int direction,
            double stretch) {
  const Comparison comparison = differences.Compare(tensors, direction, stretch);
  if (!comparison.Disagrees()) return std::nullopt;
  if (tensors.size() > 1) {
    const size_t half = tensors.size() / 2;
    Fault fault = Blame(differences, tensors.subspan(half), direction, stretch);
    return fault ? fault : Blame(differences, tensors.first(half), direction, stretch);
  }
  if (!differences.Compare(tensors, direction, stretch * 0.6).Disagrees()) return std::nullopt;
  return absl::StrFormat("that of %s predicts a change of %.3g, but finite differences give %.3g",
                         tensors[0].name, comparison.predicted, comparison.measured);
}

}  // namespace

GradientVerdict CheckGradients(Subject& subject, Mode mode) {
  Differences differences(subject, mode);
  const std::span<const Entry> tensors = subject.parameters().entries();
  for (auto tensor = tensors.rbegin(); tensor != tensors.rend(); ++tensor) {
    if (!differences.GradientIsFinite(*tensor)) {
      return {absl::StrFormat("that of %s is not finite", tensor->name)};
    }
  }
  GradientVerdict verdict = {.resolved = false};
  for (int direction = 0; direction < kDirections && !verdict.fault; ++direction) {
    // Shorter steps for a model that bends sharply, and longer ones for a noisy one.
    for (const double stretch : {1.0, 0.2, 4.0}) {
      const Comparison all = differences.Compare(tensors, direction, stretch);
      if (all.Disagrees()) verdict.fault = Blame(differences, tensors, direction, stretch);
      verdict.resolved = verdict.resolved || all.resolved;
      if (all.resolved || verdict.fault) break;
    }
  }
  return verdict;
}

}  // namespace ablate::check
