#include "harness/sweep/tuning.h"

#include <algorithm>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"

namespace ablate {
namespace {

const RateTrial* BestTrial(std::span<const RateTrial> trials) {
  const auto rank = [](const RateTrial& trial) { return std::pair(trial.merit, -trial.loss); };
  const RateTrial* best = nullptr;
  for (const RateTrial& trial : trials) {
    if (trial.status == RunStatus::kOk && (best == nullptr || rank(trial) > rank(*best))) {
      best = &trial;
    }
  }
  return best;
}

// To three digits, so that the user can type the rate and get the same run.
std::optional<double> StepBeyond(double edge, double neighbour) {
  double rate = 0;
  CHECK(absl::SimpleAtod(absl::StrFormat("%.3g", edge * edge / neighbour), &rate));
  return (rate - edge) * (edge - neighbour) > 0 ? std::optional(rate) : std::nullopt;
}

}  // namespace

std::optional<double> BestRate(std::span<const RateTrial> trials) {
  const RateTrial* const best = BestTrial(trials);
  return best == nullptr ? std::nullopt : std::optional(best->rate);
}

std::optional<double> NextRate(std::span<const RateTrial> trials) {
  CHECK_GE(trials.size(), 2U);
  const RateTrial* const best = BestTrial(trials);
  if (best == nullptr) {
    if (trials[0].status != RunStatus::kDiverged) return std::nullopt;
    return StepBeyond(trials[0].rate, trials[1].rate);
  }
  const auto is_as_good = [best](const RateTrial& trial) {
    return trial.status == RunStatus::kOk && trial.merit == best->merit;
  };
  if (std::ranges::count_if(trials, is_as_good) > 1) return std::nullopt;
  if (best == &trials.front()) return StepBeyond(best->rate, trials[1].rate);
  if (best == &trials.back()) return StepBeyond(best->rate, trials[trials.size() - 2].rate);
  return std::nullopt;
}

}  // namespace ablate
