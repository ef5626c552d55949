#include "harness/training/model_optimizer.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "harness/kernels/adamw.h"
#include "harness/kernels/platform.h"

namespace ablate {
namespace {

double WeightDecay(const TrainingConfig& config, const ParameterStore::Entry& entry) {
  const ParameterRole role = entry.role();
  return role == ParameterRole::kGain || role == ParameterRole::kBias ? 0 : config.weight_decay;
}

// Decays the weights whose sign is that of the first moment which `step` is about to give them.
void DecayCautiously(const kernels::AdamWStep& step, const float* gradient, const float* mean,
                     std::span<float> values) {
  for (size_t i = 0; i < values.size(); ++i) {
    const float next = step.beta1 * mean[i] + (1 - step.beta1) * step.gradient_scale * gradient[i];
    values[i] *= values[i] * next >= 0 ? step.keep : 1;
  }
}

const bool kRegistered =
    AddOptimizerKind({.name = "adamw",
                      .summary = "Adam with decoupled weight decay.",
                      .make = [](const ParameterStore::Entry&, const TrainingConfig&) {
                        return std::unique_ptr<Optimizer>();
                      }});

}  // namespace

ModelOptimizer::ModelOptimizer(const TrainingConfig& config, const ParameterStore& parameters)
    : config_(config), parameters_(parameters) {
  const OptimizerKind& kind = OptimizerOf(config);
  for (const ParameterStore::Entry& entry : parameters.entries()) {
    if (entry.init.sign_step != 0) continue;
    if (std::unique_ptr<Optimizer> own = kind.make(entry, config_)) {
      by_own_.push_back({&entry, std::move(own)});
      continue;
    }
    by_adamw_.push_back({.entry = &entry, .start = moments_size_});
    moments_size_ +=
        (entry.shape.size() + kCacheLineFloats - 1) / kCacheLineFloats * kCacheLineFloats;
  }
  state_size_ = 2 * moments_size_;
  for (Member& member : by_own_) {
    member.start = state_size_;
    state_size_ += member.optimizer->state_size();
  }
}

double ModelOptimizer::flops() const {
  double total = 0;
  for (const Member& member : by_own_) total += member.optimizer->flops();
  return total;
}

int64_t ModelOptimizer::period() const {
  int64_t common = 1;
  for (const Member& member : by_own_) common = std::lcm(common, member.optimizer->period());
  return common;
}

void ModelOptimizer::BeforeGradient(int64_t step, std::span<float> state, int threads) const {
  if (by_own_.empty()) return;
  ParallelFor(std::ssize(by_own_), threads, [&](int64_t i, int) {
    const auto& [entry, optimizer, start] = by_own_[i];
    optimizer->BeforeGradient(step, parameters_.values(*entry),
                              state.subspan(start, optimizer->state_size()));
  });
}

// Each thread takes an equal stretch of AdamW's moments, whichever tensors lie in it.
void ModelOptimizer::Apply(const ModelUpdate& update) const {
  const int64_t stretch =
      (moments_size_ / kCacheLineFloats / update.threads + 1) * kCacheLineFloats;
  ParallelFor(update.threads, update.threads,
              [&](int64_t part, int) { ApplyAdamW(part * stretch, (part + 1) * stretch, update); });
  if (by_own_.empty()) return;
  ParallelFor(std::ssize(by_own_), update.threads,
              [&](int64_t i, int) { ApplyOwn(by_own_[i], update); });
}

void ModelOptimizer::ApplyOwn(const Member& member, const ModelUpdate& update) const {
  const ParameterStore::Entry& entry = *member.entry;
  const std::span<float> gradient(update.gradients + entry.offset, entry.shape.size());
  if (update.gradient_scale != 1) {
    for (float& g : gradient) g *= update.gradient_scale;
  }
  const double slowing = std::pow(entry.fan_in_ratio, member.optimizer->WidthExponent());
  member.optimizer->Apply(
      {.step = update.step,
       .rate = update.rate / slowing,
       .weight_decay = WeightDecay(config_, entry) * slowing,
       .cautious_decay = config_.cautious_decay,
       .values = parameters_.values(entry),
       .gradient = gradient,
       .state = update.state.subspan(member.start, member.optimizer->state_size())});
}

void ModelOptimizer::ApplyAdamW(int64_t first, int64_t last, const ModelUpdate& update) const {
  const double count = update.step + 1;
  kernels::AdamWStep step = {
      .gradient_scale = static_cast<float>(update.gradient_scale),
      .beta1 = static_cast<float>(config_.beta1),
      .beta2 = static_cast<float>(config_.beta2),
      .root_correction = static_cast<float>(1 / std::sqrt(1 - std::pow(config_.beta2, count)))};
  const double step_size = update.rate / (1 - std::pow(config_.beta1, count));
  for (const auto& [entry, none, start] : by_adamw_) {
    const int64_t begin = std::max(first, start);
    const int64_t size = std::min(last, start + entry->shape.size()) - begin;
    if (size <= 0) continue;
    const float* const gradient = update.gradients + entry->offset + (begin - start);
    const std::span<float> values = parameters_.values(*entry).subspan(begin - start, size);
    float* const mean = &update.state[begin];
    step.epsilon = config_.epsilon * entry->epsilon_factor;
    step.step_size = step_size / entry->fan_in_ratio;
    step.keep = 1 - update.rate * WeightDecay(config_, *entry);
    if (config_.cautious_decay) {
      DecayCautiously(step, gradient, mean, values);
      step.keep = 1;
    }
    kernels::AdamW(step, gradient, size, values.data(), mean, mean + moments_size_);
  }
}

}  // namespace ablate
