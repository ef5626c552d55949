#ifndef HARNESS_SEARCH_TUNING_H_
#define HARNESS_SEARCH_TUNING_H_

#include <cstdint>
#include <optional>
#include <span>

#include "absl/functional/function_ref.h"
#include "harness/search/run_request.h"
#include "harness/variant/tune.h"

namespace ablate {

// `learning_rate: auto` starts from so many rates, in this ratio.
inline constexpr int kFirstAutoRates = 3;
inline constexpr double kRateStep = 2;

struct TuningRule {
  bool higher_is_better = false;
  bool all_or_nothing = false;  // then one bad seed does not make a setting hopeless
  int64_t max_seeds = 1;
  int max_extensions = kMaxGridGrowth;
  double head_start = 0;  // of the first setting, as a share of its score
  // Under `learning_rate: auto`, the score that a run must beat to have learned anything.
  std::optional<double> floor;
};

struct TuningResult {
  bool over = false;
  std::optional<Setting> best;  // absent if all diverged, or if one failed and so was never tried
};

// Chooses among `grid`, in which each candidate's rates ascend. `trial` gives the outcome of a
// setting on a seed, or nothing if that run has yet to be done.
//
// Every setting gets the first seed. While the leader's rate is at an edge and strictly best, its
// grid grows by one rate. At the floor, scores do not show the way to a good rate, so there it also
// grows until it holds the rates that `auto` starts from. Then the settings race: those that may
// still be best get another seed.
TuningResult Tune(std::span<const Setting> grid, const TuningRule& rule,
                  absl::FunctionRef<std::optional<Outcome>(const Setting&, int64_t seed)> trial);

}  // namespace ablate

#endif  // HARNESS_SEARCH_TUNING_H_
