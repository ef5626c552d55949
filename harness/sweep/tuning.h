#ifndef HARNESS_SWEEP_TUNING_H_
#define HARNESS_SWEEP_TUNING_H_

#include <optional>
#include <span>

#include "results/store/record.h"

namespace ablate {

inline constexpr int kMostExtensions = 3;

// A learning rate that was tried.
struct RateTrial {
  double rate = 0;
  RunStatus status = RunStatus::kOk;
  double merit = 0;  // the validation score, negated if lower is better
  double loss = 0;   // on validation, which breaks ties
};

// Absent if no trial ended well. In both functions the trials are in order of rate.
std::optional<double> BestRate(std::span<const RateTrial> trials);

// The rate to try next, if an edge of the grid scored strictly best, or everything diverged: one
// step further out, in the ratio of the two outermost rates. Needs two trials or more.
std::optional<double> NextRate(std::span<const RateTrial> trials);

}  // namespace ablate

#endif  // HARNESS_SWEEP_TUNING_H_
