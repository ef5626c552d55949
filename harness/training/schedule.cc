#include "harness/training/schedule.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ablate {

double LearningRate(const TrainingConfig& config, int64_t step) {
  const double peak = config.learning_rate;
  const double warmup = std::round(config.warmup * config.steps);
  if (step < warmup) return peak * (step + 1) / warmup;
  if (config.schedule == Schedule::kConstant) return peak;
  if (config.schedule == Schedule::kInverseSqrt) {
    return peak * std::sqrt(std::max(1.0, warmup) / (step + 1));
  }
  const double progress = std::min(1.0, (step - warmup) / std::max(1.0, config.steps - warmup));
  return peak * std::lerp(config.final_rate, 1.0, (1 + std::cos(std::numbers::pi * progress)) / 2);
}

}  // namespace ablate
