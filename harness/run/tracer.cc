#include "harness/run/tracer.h"

#include <algorithm>
#include <cmath>
#include <string>

namespace ablate {
namespace {

// The sample is the same for every seed and variant. Its attention is held whole, so it is short.
constexpr int64_t kSampleLength = 128;
constexpr int64_t kLeastSampleTokens = 64;
constexpr int64_t kMostSampleTokens = 512;
constexpr int64_t kTrainingRowsForEach = 1000;  // of its rows

// Beside the curve's points, the layers are measured where the gradient's norm has grown this much
// since they last were, so that a run which blows up between two points shows how.
constexpr double kSurge = 5;
constexpr size_t kMaxMeasurements = 18;
constexpr size_t kMaxTraces = 1024;

void Shorten(int64_t length, Sequences& rows) {
  if (rows.length <= length) return;
  const auto keep_starts = [&](auto& values) {
    const int64_t width = std::ssize(values) / (rows.rows() * rows.length);
    for (int64_t row = 1; row < rows.rows(); ++row)
      std::copy_n(values.begin() + row * rows.length * width, length * width,
                  values.begin() + row * length * width);
    values.resize(rows.rows() * length * width);
  };
  keep_starts(rows.tokens);
  keep_starts(rows.vectors);
  for (int32_t& own : rows.lengths) own = std::min<int32_t>(own, length);
  rows.length = length;
}

// Without targets.
Batch LayerSample(const RunSpec& spec) {
  const int64_t length = std::clamp<int64_t>(spec.task->info().training_length, 1, kSampleLength);
  const int64_t affordable = spec.training.steps * spec.training.batch / kTrainingRowsForEach;
  const int64_t rows = std::min({std::max({int64_t{1}, affordable, kLeastSampleTokens / length}),
                                 kMostSampleTokens / length, spec.training.batch});
  const Batch batch = spec.task->TrainingBatch(Random(0).Fork("layers"), 0, rows);
  Batch sample = {batch.source, batch.input};
  Shorten(kSampleLength, sample.source);
  Shorten(kSampleLength, sample.input);
  return sample;
}

}  // namespace

Tracer::Tracer(const RunSpec& spec, const Model& model, bool by_layer, Traces& traces)
    : model_(model), traces_(traces) {
  if (by_layer) sample_ = LayerSample(spec);
}

void Tracer::Start() {
  if (sample_) Keep(0, MeasureLayers(model_, *sample_));
}

void Tracer::BeforeStep(int64_t step, bool is_point) {
  if (sample_ && (is_point || step == 1)) weights_.emplace(model_.parameters());
}

void Tracer::AfterStep(int64_t step, bool is_point, double loss, double gradient_norm) {
  const bool diverged = !std::isfinite(loss);
  if (sample_ && (is_point || diverged || IsSurge(gradient_norm)))
    Keep(step, MeasureLayers(model_, *sample_));
  if (weights_ && !diverged) Keep(step, weights_->MeasureUpdates());
  weights_.reset();
  traces_[std::string(kTrainingLossTrace)].Add(step, loss);
  traces_[std::string(kGradientNormTrace)].Add(step, gradient_norm);
}

void Tracer::Finish() {
  for (auto& [name, trace] : traces_) trace.Thin();
}

bool Tracer::IsSurge(double gradient_norm) const {
  const auto norms = traces_.find(kGradientNormTrace);
  const auto measured = traces_.lower_bound(kActivationTrace);
  if (norms == traces_.end() || !measured->first.starts_with(kActivationTrace) ||
      measured->second.points.size() >= kMaxMeasurements)
    return false;
  for (const auto& [step, norm] : norms->second.points) {
    if (step > std::max<int64_t>(1, measured->second.points.back().step)) break;
    if (kSurge * norm >= gradient_norm) return false;
  }
  return true;
}

void Tracer::Keep(int64_t step, const LayerStatistics& statistics) {
  for (const auto& [name, value] : statistics) {
    if (traces_.size() < kMaxTraces || traces_.contains(name)) traces_[name].Add(step, value);
  }
}

}  // namespace ablate
