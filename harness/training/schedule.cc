#include "harness/training/schedule.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "harness/training/optimizer.h"

namespace ablate {
namespace {

double Cosine(const TrainingConfig& config, double step, double warmup) {
  const double progress = std::min(1.0, (step - warmup) / std::max(1.0, config.steps - warmup));
  return std::lerp(config.final_rate, 1.0, (1 + std::cos(std::numbers::pi * progress)) / 2);
}

double InverseSqrt(const TrainingConfig&, double step, double warmup) {
  return std::sqrt(std::max(1.0, warmup) / (step + 1));
}

double Constant(const TrainingConfig&, double, double) { return 1; }

const bool kRegistered =
    RegisterSchedule({"cosine", "Half a cosine, down to final_rate.", {}, Cosine}) &&
    RegisterSchedule(
        {"inverse_sqrt", "Falls as one over the root of the step.", {}, InverseSqrt}) &&
    RegisterSchedule({"constant", "Stays at the peak.", {}, Constant});

}  // namespace

double LearningRate(const TrainingConfig& config, int64_t step) {
  const double peak = config.learning_rate;
  const double warmup = std::round(config.warmup * config.steps);
  if (step < warmup) return peak * (step + 1) / warmup;
  return peak * ScheduleOf(config).share(config, step, warmup);
}

}  // namespace ablate
