#ifndef HARNESS_SWEEP_GOALS_H_
#define HARNESS_SWEEP_GOALS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/sweep/grid.h"
#include "harness/sweep/request.h"

namespace ablate {

// A piece of a sweep that can be named before anything has run, though the runs that it takes
// cannot: their learning rates may have to be tuned first.
struct Goal {
  enum class Kind : uint8_t {
    kTrial,  // the tuning run at the rate that has index `number` in the suite's list
    kRate,   // the choice of the rate, with any extensions of the grid
    kSeed,   // the run with seed `number`, at the chosen rate
  };

  size_t row = 0;
  Kind kind = Kind::kSeed;
  int64_t number = 0;
};

// The request's goals. Shards divide them by the suite alone, so they agree without talking, and
// no goal needs another shard's runs.
absl::StatusOr<std::vector<Goal>> ListGoals(const Grid& grid, const SweepRequest& request);

// The goals' rows and those that they start from, ascending.
std::vector<size_t> RowsOf(const Grid& grid, const std::vector<Goal>& goals);

// `rows` and their baselines, ascending.
std::vector<size_t> WithBaselines(const Grid& grid, const std::vector<size_t>& rows);

// A goal needs only goals of earlier stages.
int64_t StageOf(const Grid& grid, const Goal& goal);

}  // namespace ablate

#endif  // HARNESS_SWEEP_GOALS_H_
