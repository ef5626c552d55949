#include "harness/training/model_optimizer.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "harness/kernels/platform.h"
#include "harness/training/adamw.h"

namespace ablate {
namespace {

double WeightDecay(const TrainingConfig& config, const ParameterStore::Entry& entry) {
  const ParameterRole role = entry.role();
  return role == ParameterRole::kGain || role == ParameterRole::kBias ? 0 : config.weight_decay;
}

std::unique_ptr<Optimizer> OptimizerFor(const TrainingConfig& config,
                                        const ParameterStore::Entry& entry) {
  const OptimizerKind& kind = OptimizerOf(config);
  return kind.takes(entry) ? kind.make(entry, config) : std::make_unique<AdamW>(entry, config);
}

// What divides the rate under muP, and multiplies the decay.
double Slowing(const ParameterStore::Entry& entry, const Optimizer& optimizer) {
  return std::pow(entry.fan_in_ratio, optimizer.WidthExponent());
}

constexpr int64_t kPieceSize = 1 << 14;
constexpr int64_t kMostPieces = 4096;  // of one tensor

}  // namespace

UpdateRule UpdateRuleOf(const TrainingConfig& config, const ParameterStore::Entry& tensor) {
  const OptimizerKind& kind = OptimizerOf(config);
  const std::unique_ptr<Optimizer> optimizer = OptimizerFor(config, tensor);
  const std::string_view name = kind.takes(tensor) ? kind.name : "adamw";
  const double slowing = Slowing(tensor, *optimizer);
  return {name, 1 / slowing, WeightDecay(config, tensor) * slowing,
          config.epsilon * (name == "adamw" ? tensor.epsilon_factor : 1)};
}

ModelOptimizer::ModelOptimizer(const TrainingConfig& config, const ParameterStore& parameters)
    : config_(config), parameters_(parameters) {
  for (const ParameterStore::Entry& entry : parameters.entries()) {
    if (entry.init.sign_step != 0) continue;
    const Optimizer& optimizer = *optimizers_.emplace_back(OptimizerFor(config_, entry));
    const int64_t whole = entry.shape.size();
    // The list stays short even for a model that is only being refused for its size.
    const int64_t piece_size = kPieceSize * (1 + whole / (kPieceSize * kMostPieces));
    const int64_t most = optimizer.elementwise() ? piece_size : whole;
    for (int64_t first = 0; first < whole; first += most) {
      const int64_t size = std::min(most, whole - first);
      const int64_t state_size =
          size == whole ? optimizer.state_size() : optimizer.state_size() / whole * size;
      pieces_.push_back({&entry, &optimizer, first, size, state_size_, state_size});
      state_size_ += (state_size + kCacheLineFloats - 1) / kCacheLineFloats * kCacheLineFloats;
    }
  }
}

double ModelOptimizer::flops() const {
  double total = 0;
  for (const auto& optimizer : optimizers_) total += optimizer->flops();
  return total;
}

int64_t ModelOptimizer::period() const {
  int64_t common = 1;
  for (const auto& optimizer : optimizers_) common = std::lcm(common, optimizer->period());
  return common;
}

void ModelOptimizer::BeforeGradient(int64_t step, std::span<float> state, int threads) const {
  ParallelFor(std::ssize(pieces_), threads, [&](int64_t i, int) {
    const Piece& piece = pieces_[i];
    piece.optimizer->BeforeGradient(
        step, parameters_.values(*piece.entry).subspan(piece.first, piece.size),
        state.subspan(piece.state_first, piece.state_size));
  });
}

void ModelOptimizer::Apply(const ModelUpdate& update) const {
  ParallelFor(std::ssize(pieces_), update.threads, [&](int64_t i, int) {
    const Piece& piece = pieces_[i];
    const ParameterStore::Entry& entry = *piece.entry;
    const std::span<float> gradient(update.gradients + entry.offset + piece.first, piece.size);
    if (const auto scale = static_cast<float>(update.gradient_scale); scale != 1) {
      for (float& g : gradient) g *= scale;
    }
    const double slowing = Slowing(entry, *piece.optimizer);
    piece.optimizer->Apply({.step = update.step,
                            .rate = update.rate / slowing,
                            .weight_decay = WeightDecay(config_, entry) * slowing,
                            .cautious_decay = config_.cautious_decay,
                            .values = parameters_.values(entry).subspan(piece.first, piece.size),
                            .gradient = gradient,
                            .state = update.state.subspan(piece.state_first, piece.state_size)});
  });
}

}  // namespace ablate
