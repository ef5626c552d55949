// Warm-up, stable, decay (Hu et al. 2024): the rate stays at its peak, and in the last steps falls
// to final_rate. The fall is linear, as in Hägele et al. (2024).

#include <algorithm>
#include <cmath>

#include "harness/training/optimizer.h"

namespace ablate {
namespace {

double Wsd(const TrainingConfig& config, double step, double warmup) {
  const double falling = std::round(config.schedule.options.Real("decay") * config.steps);
  const double start = std::max(warmup, config.steps - falling);
  const double progress = (step - start) / std::max(1.0, config.steps - start);
  return std::lerp(1.0, config.final_rate, std::clamp(progress, 0.0, 1.0));
}

const bool kRegistered = RegisterSchedule(
    {.name = "wsd",
     .summary = "Stays at the peak, then falls linearly to final_rate.",
     .options = {{"decay", OptionType::kReal, "0.2", "The share of the steps that fall.", 0, 1}},
     .share = Wsd});

}  // namespace
}  // namespace ablate
