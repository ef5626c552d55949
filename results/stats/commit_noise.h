#ifndef RESULTS_STATS_COMMIT_NOISE_H_
#define RESULTS_STATS_COMMIT_NOISE_H_

#include <span>

namespace ablate {

// A commit's reading as a logarithm, with the variance that its own repetitions show.
struct LogReading {
  double value = 0;
  double variance = 0;
};

// Commits differ by more than their repetitions do, since each was timed at another moment. The
// model: a level holds until a commit changes it, and each reading adds normal noise to it.
struct CommitNoise {
  double variance = 0;  // beyond that of the repetitions
  // The prior odds of a change at one commit, times the density of the level that it leads to.
  double change_density = 0;
};

// From the posterior over all ways to place the changes, so that neither do steps pass for noise
// nor noise for steps (a product partition model, Barry and Hartigan 1993). Needs two readings.
CommitNoise EstimateCommitNoise(std::span<const LogReading> readings);

// Readings of one level, added one at a time.
class LevelFit {
 public:
  void Add(double value, double variance);

  double mean() const { return mean_; }
  double variance_of_mean() const { return 1 / weight_; }
  // The sum of the squared standard errors about the mean.
  double squares() const { return squares_; }

 private:
  double weight_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

inline void LevelFit::Add(double value, double variance) {
  const double error = value - mean_;
  weight_ += 1 / variance;
  mean_ += error * (1 / variance / weight_);
  squares_ += error * (value - mean_) / variance;
}

}  // namespace ablate

#endif  // RESULTS_STATS_COMMIT_NOISE_H_
