#ifndef RESULTS_STATS_STEP_CHANGES_H_
#define RESULTS_STATS_STEP_CHANGES_H_

#include <cstddef>
#include <span>
#include <vector>

namespace ablate {

// One commit's value.
struct CommitValue {
  double value = 0;
  double standard_error = 0;  // from its repetitions; 0 if it has but one
};

// Positions are those of readings. `at` is the likeliest first reading of the new level, and any
// from `earliest` to `latest` may be.
struct StepChange {
  size_t earliest = 0;
  size_t at = 0;
  size_t latest = 0;
  double before = 0;
  double after = 0;
  bool confirmed = true;  // unless only the newest reading has the new level
};

// The changes of level, oldest first, that exceed both the noise and the share `margin` of the
// level. A lone reading far beyond the levels on its two sides is a spike, and no step. Smaller
// changes that add up to the margin are one change, whose range holds them all.
std::vector<StepChange> FindStepChanges(std::span<const CommitValue> readings, double margin);

}  // namespace ablate

#endif  // RESULTS_STATS_STEP_CHANGES_H_
