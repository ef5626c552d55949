#ifndef RESULTS_STATS_SCALING_CURVE_H_
#define RESULTS_STATS_SCALING_CURVE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "results/stats/inference.h"

namespace ablate {

// What one run spent and what it reached. Less loss is better.
struct Spending {
  double compute = 0;  // above 0
  double loss = 0;
};
using SpendingBySeed = std::map<int64_t, Spending>;

// A baseline's loss against its compute, as floor + a · compute^-exponent. docs/scale.md has the
// method.
class ScalingCurve {
 public:
  // `points` ascend in compute. FailedPrecondition says, of "the baseline", why they make no curve.
  static absl::StatusOr<ScalingCurve> Fit(std::vector<SpendingBySeed> points);

  // The logarithm of the compute at which the baseline would reach `variant`'s loss, over the
  // variant's own compute. Its seeds are paired with those of points[beside]. FailedPrecondition
  // says why the curve cannot tell.
  absl::StatusOr<TEstimate> LogWorth(size_t beside, const SpendingBySeed& variant) const;

 private:
  // loss = level - slope · (1 - e^(-exponent · x)) / exponent, at x = log compute - origin.
  struct Law {
    std::vector<double> x, loss;  // the means at each point
    double exponent = 0, level = 0, slope = 0, squares = 0;

    static Law Through(std::vector<double> x, std::vector<double> loss);
    // How far along x the loss changes by `change`, from point `from`.
    std::optional<double> Reach(size_t from, double change) const;
  };

  Law Without(std::optional<int64_t> seed) const;
  double MisfitVariance(size_t beside, double change) const;

  std::vector<SpendingBySeed> points_;
  Law law_;
  std::map<int64_t, Law> without_seed_;
  double misfit_ = 0;        // the variance of a point about the law, beyond that of its seeds
  std::vector<Law> nudged_;  // with each point in turn moved by the root of that
};

}  // namespace ablate

#endif  // RESULTS_STATS_SCALING_CURVE_H_
