#include "harness/variant/horizons.h"

#include <algorithm>
#include <string_view>

#include "harness/training/optimizer.h"

namespace ablate {
namespace {

constexpr double kHorizonsInRun = 50;

double BetaOf(const TrainingConfig& training, std::string_view key) {
  if (key == "beta1") return training.beta1;
  return key == "beta2" ? training.beta2 : training.optimizer.options.Real(key);
}

// That of AdamW's average of the same thing: the gradient, or its square.
double AdamWBetaFor(const TrainingConfig& training, std::string_view key) {
  const bool is_momentum = std::ranges::count(OptimizerOf(training).momenta, key) > 0;
  return is_momentum ? TrainingConfig().beta1 : TrainingConfig().beta2;
}

}  // namespace

std::vector<std::string> LongBetas(const TrainingConfig& training) {
  const std::vector<std::string_view>& momenta = OptimizerOf(training).momenta;
  std::vector<std::string> keys(momenta.begin(), momenta.end());
  if (std::ranges::count(keys, "beta2") == 0) keys.emplace_back("beta2");
  std::erase_if(keys, [&](const std::string& key) {
    return BetaOf(training, key) <= AdamWBetaFor(training, key);
  });
  return keys;
}

std::map<std::string, double> CutBetas(const RowConfig& config, int64_t steps) {
  std::map<std::string, double> cut;
  const double length = std::max(1.0, static_cast<double>(steps));
  for (const std::string& key : config.long_betas) {
    const double most =
        std::max(AdamWBetaFor(config.training, key), (length - kHorizonsInRun) / length);
    if (most < BetaOf(config.training, key)) cut[key] = most;
  }
  return cut;
}

TrainingConfig TrainingOfRun(const RowConfig& config, int64_t steps) {
  TrainingConfig training = config.training;
  training.steps = steps;
  for (const auto& [key, beta] : CutBetas(config, steps)) {
    if (key == "beta1" || key == "beta2") {
      (key == "beta1" ? training.beta1 : training.beta2) = beta;
      continue;
    }
    Node options = training.optimizer.options.values();
    options.Set(key, Node::Real(beta));
    training.optimizer.options =
        Options::Parse(options, OptimizerOf(training).options, "optimizer").value();
  }
  return training;
}

}  // namespace ablate
