#include "results/stats/commit_noise.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "results/stats/descriptive.h"

namespace ablate {
namespace {

// The deviations that are tried, as shares of the level. All up to kUsualNoise are equally likely
// beforehand, and each beyond it is kRarer times less so than the last.
constexpr double kLeastNoise = 0.001;
constexpr double kNoiseFactor = 1.4;
constexpr size_t kNoises = 20;
constexpr double kUsualNoise = 0.02;
constexpr double kRarer = 1.5;

// How often a commit changes the level, and how many histories are like that.
struct Pace {
  double rate;
  double prior;
};
constexpr std::array<Pace, 3> kPaces = {{{0.02, 0.52}, {0.12, 0.42}, {0.6, 0.06}}};

// A long history is weighed in parts of at most this many readings, so time grows linearly.
constexpr size_t kPartLength = 32;

// The width of the range in which a new level may lie. It must far exceed that of the noise, which
// shows in second differences, as stairs do not.
double LevelSpread(std::span<const LogReading> readings) {
  std::vector<double> bends;
  for (size_t i = 2; i < readings.size(); ++i)
    bends.push_back(
        std::abs(readings[i].value - 2 * readings[i - 1].value + readings[i - 2].value));
  return std::max(0.6, bends.empty() ? 0 : 8 * MedianOf(bends));
}

// The log likelihood at each pace, summed over all partitions. With a flat prior, a level gives
//   sqrt(2 pi variance_of_mean) exp(-squares / 2) / spread,
// times a normal's constant for each reading, which is the same in every partition.
std::array<double, kPaces.size()> LogEvidence(std::span<const LogReading> part, double noise,
                                              double spread) {
  std::vector<std::array<double, kPaces.size()>> up_to(part.size() + 1);
  up_to[0].fill(1);
  double constants = 0;
  for (size_t end = 1; end <= part.size(); ++end) {
    constants -= std::log(part[end - 1].variance + noise) / 2;
    LevelFit fit;
    for (size_t start = end; start-- > 0;) {
      fit.Add(part[start].value, part[start].variance + noise);
      const double level = std::sqrt(2 * std::numbers::pi * fit.variance_of_mean()) *
                           std::exp(-fit.squares() / 2) / spread;
      for (size_t i = 0; i < kPaces.size(); ++i) {
        const double odds = start == 0 ? 1 : kPaces[i].rate / (1 - kPaces[i].rate);
        up_to[end][i] += up_to[start][i] * odds * level;
      }
    }
  }
  std::array<double, kPaces.size()> evidence = {};
  for (size_t i = 0; i < kPaces.size(); ++i) {
    evidence[i] = constants + std::log(up_to.back()[i]) +
                  static_cast<double>(part.size() - 1) * std::log1p(-kPaces[i].rate);
  }
  return evidence;
}

}  // namespace

CommitNoise EstimateCommitNoise(std::span<const LogReading> readings) {
  struct Guess {
    double variance;
    double rate;
    double log_weight;
  };
  const double spread = LevelSpread(readings);
  const size_t parts = (readings.size() + kPartLength - 1) / kPartLength;
  std::vector<Guess> guesses;
  double log_prior = 0;
  for (size_t step = 0; step < kNoises; ++step) {
    const double noise = kLeastNoise * std::pow(kNoiseFactor, step);
    if (noise > kUsualNoise) log_prior -= std::log(kRarer);
    for (const auto& [rate, prior] : kPaces)
      guesses.push_back({noise * noise, rate, log_prior + std::log(prior)});
    for (size_t part = 0; part < parts; ++part) {
      const auto evidence = LogEvidence(readings.first((part + 1) * readings.size() / parts)
                                            .subspan(part * readings.size() / parts),
                                        noise * noise, spread);
      for (size_t i = 0; i < kPaces.size(); ++i)
        guesses[step * kPaces.size() + i].log_weight += evidence[i];
    }
  }
  // The posterior median of the noise, and the mean of the log rate.
  const double best = std::ranges::max(guesses, {}, &Guess::log_weight).log_weight;
  const auto weight = [best](const Guess& guess) { return std::exp(guess.log_weight - best); };
  double total = 0;
  double log_rates = 0;
  for (const Guess& guess : guesses) {
    total += weight(guess);
    log_rates += weight(guess) * std::log(guess.rate);
  }
  auto median = guesses.begin();
  double below = weight(*median);
  while (below < total / 2) below += weight(*++median);
  const double rate = std::exp(log_rates / total);
  return {median->variance, rate / (1 - rate) / spread};
}

}  // namespace ablate
