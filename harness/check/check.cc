#include "harness/check/check.h"

#include <algorithm>
#include <array>
#include <memory>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "harness/check/coordinates.h"
#include "harness/check/differences.h"
#include "harness/check/invariance.h"
#include "harness/check/sample.h"
#include "harness/check/subject.h"

namespace ablate {
namespace check {
namespace {

constexpr std::array kModes = {Mode::kEvaluation, Mode::kTraining};
constexpr double kDropout = 0.1;  // where the model has none
constexpr int kSamplesToReach = 8;
constexpr int64_t kShortestToJudgeZeros = 16;

void Report(std::string_view check, Mode mode, const Fault& fault, CheckReport& report) {
  if (!fault) return;
  report.failures.push_back(
      absl::StrCat(check, ": ", *fault, mode == Mode::kTraining ? ", in training" : ""));
}

// The gradient of a training step's objective.
struct LossGradient {
  LossGradient(Subject& subject, int64_t sample) : values(subject.parameters().buffer_size()) {
    const Batch batch = subject.Sample(sample, kShortLength);
    Pass pass(subject.arena(), {.differentiate = true});
    subject.parameters().Bind(values.floats().data());
    Context context = Subject::ContextFor(Mode::kTraining);
    pass.Backward(subject.model().Loss(batch, {batch.rows(), batch.CountScored()}, context).total);
    for (const Tensor& parameter : pass.parameters) {
      reached.push_back(parameter.gradient().written());
    }
  }

  std::span<const float> Of(const ParameterStore::Entry& tensor) const {
    return values.floats().subspan(tensor.offset, tensor.shape.size());
  }

  Pages values;
  std::vector<bool> reached;  // for each tensor
};

// A second model of the same configuration must give the same bits, and so must a second pass.
bool CheckRepeatability(Subject& subject, const std::vector<Trial>& trials, CheckReport& report) {
  const auto twin = *Subject::Make(subject.model().config(), subject.task());
  for (const Trial& trial : trials) {
    const std::vector<Outputs> again = twin->Observe(trial.batch, trial.mode);
    for (size_t row = 0; row < again.size(); ++row) {
      if (const auto what = FirstDifference(trial.outputs[row], again[row], kExact)) {
        Report("repeatability", trial.mode, *what + " differs between two equal runs", report);
        return false;
      }
    }
  }
  const LossGradient first(subject, 0);
  const LossGradient second(*twin, 0);
  for (const ParameterStore::Entry& tensor : subject.parameters().entries()) {
    if (!std::ranges::equal(std::as_bytes(first.Of(tensor)), std::as_bytes(second.Of(tensor)))) {
      report.failures.push_back(absl::StrCat("repeatability: the gradient of ", tensor.name,
                                             " differs between two equal runs"));
      return false;
    }
  }
  return true;
}

// A tensor for rare tokens may need several samples.
void CheckReachability(Subject& subject, CheckReport& report) {
  const std::vector<ParameterStore::Entry>& tensors = subject.parameters().entries();
  std::vector<bool> reached(tensors.size());
  std::vector<bool> moved(tensors.size());
  for (int sample = 0; sample < kSamplesToReach; ++sample) {
    const LossGradient gradient(subject, sample);
    for (size_t i = 0; i < tensors.size(); ++i) {
      reached[i] = reached[i] || gradient.reached[i];
      moved[i] =
          moved[i] || std::ranges::any_of(gradient.Of(tensors[i]), [](float x) { return x != 0; });
    }
    if (std::count(moved.begin(), moved.end(), false) == 0) return;
  }
  // Attention over a single position rightly ignores its queries and keys.
  const bool judges_zeros = subject.task().max_length >= kShortestToJudgeZeros;
  const std::vector<bool>& passed = judges_zeros ? moved : reached;
  const int64_t count = std::count(passed.begin(), passed.end(), false);
  if (count == 0) return;
  const std::string& first =
      tensors[std::find(passed.begin(), passed.end(), false) - passed.begin()].name;
  report.failures.push_back(
      absl::StrCat("reachability: the loss gives no gradient to ", first,
                   count > 1 ? absl::StrCat(" and ", count - 1, " more") : ""));
}

// Each check reports its first fault alone.
void CheckInvariances(const std::vector<Trial>& trials, CheckReport& report) {
  constexpr std::array<std::pair<std::string_view, Fault (*)(const Trial&)>, 5> kChecks = {{
      {"causality", CheckCausality},
      {"padding", CheckPadding},
      {"rows", CheckRows},
      {"encoder", CheckEncoderUse},
      {"stepwise decoding", CheckStepwise},
  }};
  for (const auto& [name, check] : kChecks) {
    for (const Trial& trial : trials) {
      const Fault fault = check(trial);
      Report(name, trial.mode, fault, report);
      if (fault) break;
    }
  }
}

void CheckGradientsInBothModes(Subject& subject, CheckReport& report) {
  bool resolved = true;
  for (const Mode mode : kModes) {
    const GradientVerdict verdict = CheckGradients(subject, mode);
    Report("gradient", mode, verdict.fault, report);
    if (verdict.fault) return;
    resolved = resolved && verdict.resolved;
  }
  if (resolved) return;
  report.notes.emplace_back(
      "too rough for finite differences, so only gross errors in its gradients would show; either "
      "its weights or its slopes are very large, or an op in C++ chooses without Op::Freeze");
}

void CheckCoordinates(const ModelConfig& model, const TaskShape& shape, CheckReport& report) {
  const absl::StatusOr<CoordinateReport> measured = MeasureCoordinates(model, shape);
  if (!measured.ok()) {
    report.notes.emplace_back(measured.status().message());
  } else if (const std::string fault = measured->Fault(); !fault.empty()) {
    report.failures.push_back(absl::StrCat("coordinates: ", fault, ", so it has no muP form"));
  }
}

ModelConfig WithDropout(ModelConfig config) {
  if (config.dropout == 0) config.dropout = kDropout;
  return config;
}

bool ComputesTheSame(const std::vector<Trial>& trials, const ModelConfig& baseline) {
  const Subject& subject = trials[0].subject;
  absl::StatusOr<std::unique_ptr<Model>> model = Model::Build(baseline, subject.task());
  if (!model.ok() || baseline.architecture != subject.model().config().architecture ||
      (*model)->parameters().count() != subject.parameters().count()) {
    return false;
  }
  Subject other(*std::move(model));
  return std::ranges::all_of(trials, [&](const Trial& trial) {
    return other.Observe(trial.batch, trial.mode) == trial.outputs;
  });
}

CheckReport Check(const ModelConfig& model, const TaskShape& shape, const ModelConfig* baseline) {
  const absl::StatusOr<std::unique_ptr<Subject>> made = Subject::Make(WithDropout(model), shape);
  if (!made.ok()) return {.failures = {std::string(made.status().message())}};
  Subject& subject = **made;

  // The other checks mean nothing unless outputs are finite and repeatable.
  CheckReport report;
  std::vector<Trial> trials;
  for (const Mode mode : kModes) {
    if (!std::ranges::all_of(trials.emplace_back(subject, mode).outputs, &Outputs::Finite)) {
      Report("finiteness", mode, "an output is infinite or not a number", report);
      return report;
    }
  }
  if (!CheckRepeatability(subject, trials, report)) return report;

  CheckInvariances(trials, report);
  CheckReachability(subject, report);
  CheckGradientsInBothModes(subject, report);
  if (model.mup() && report.failures.empty()) CheckCoordinates(model, shape, report);
  if (baseline != nullptr && baseline->dropout == model.dropout &&
      ComputesTheSame(trials, WithDropout(*baseline))) {
    report.notes.push_back(absl::StrCat("computes the same as the baseline on sequences of ",
                                        trials[0].batch.input.length, " tokens"));
  }
  return report;
}

}  // namespace
}  // namespace check

CheckReport CheckModel(const ModelConfig& model, const TaskShape& shape,
                       const ModelConfig* baseline) {
  try {
    return check::Check(model, shape, baseline);
  } catch (const ShapeError& error) {  // such as an index out of range, which shapes cannot show
    return {.failures = {error.what()}};
  }
}

absl::StatusOr<CheckReport> CheckOnStandardTask(const ModelConfig& model,
                                                const ModelConfig* baseline) {
  absl::Status objection;
  for (const Prediction prediction : {Prediction::kTokens, Prediction::kClass}) {
    const TaskShape shape = {.vocabulary = 96,
                             .prediction = prediction,
                             .outputs = 5,
                             .max_length = check::kShortLength + 1};
    const absl::Status built = Model::Build(model, shape).status();
    if (built.ok()) return CheckModel(model, shape, baseline);
    objection.Update(built);
  }
  return objection;
}

}  // namespace ablate
