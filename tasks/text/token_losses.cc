#include "tasks/text/token_losses.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

namespace ablate {

LossByPosition::LossByPosition(std::span<const ExampleOutcome> outcomes) {
  for (const ExampleOutcome& outcome : outcomes) {
    sums_.resize(std::max(sums_.size(), outcome.losses.size()));
    counts_.resize(sums_.size());
    for (size_t t = 0; t < outcome.losses.size(); ++t) {
      sums_[t] += outcome.losses[t];
      ++counts_[t];
    }
  }
}

double LossByPosition::Mean(int64_t begin, int64_t end) const {
  end = std::min(end, std::ssize(sums_));
  begin = std::min(begin, end);
  return std::accumulate(sums_.begin() + begin, sums_.begin() + end, 0.0) /
         std::accumulate(counts_.begin() + begin, counts_.begin() + end, 0.0);
}

std::map<int64_t, double> LossByPosition::InStretches(int64_t length) const {
  std::map<int64_t, double> means;
  for (int64_t begin = 0; begin < std::ssize(sums_); begin += length)
    means[std::min(begin + length, std::ssize(sums_))] = Mean(begin, begin + length);
  return means;
}

std::optional<double> LossOnRepeats(std::span<const TokenExample> examples,
                                    std::span<const ExampleOutcome> outcomes) {
  double sum = 0;
  double count = 0;
  for (size_t i = 0; i < examples.size(); ++i) {
    const TokenExample& example = examples[i];
    std::set<std::pair<int32_t, int32_t>> pairs;
    for (size_t t = 1; t < example.source.size(); ++t)
      pairs.emplace(example.source[t - 1], example.source[t]);
    for (size_t t = 0; t < std::min(example.targets.size(), outcomes[i].losses.size()); ++t) {
      if (pairs.emplace(example.input[t], example.targets[t]).second) continue;
      sum += outcomes[i].losses[t];
      ++count;
    }
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

}  // namespace ablate
