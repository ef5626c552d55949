#include "tasks/metrics/class_metrics.h"

namespace ablate {

std::map<std::string, double> ClassMetrics(std::span<const int32_t> truths,
                                           std::span<const int32_t> choices) {
  std::map<int32_t, double> mentions;  // as the truth and as the choice
  std::map<int32_t, double> hits;
  for (size_t i = 0; i < truths.size(); ++i) {
    ++mentions[truths[i]];
    ++mentions[choices[i]];
    if (truths[i] == choices[i]) ++hits[truths[i]];
  }
  double correct = 0;
  double f1_sum = 0;
  for (const auto& [label, count] : hits) {
    correct += count;
    f1_sum += 2 * count / mentions[label];
  }
  return {{"accuracy", correct / static_cast<double>(truths.size())},
          {"macro_f1", f1_sum / static_cast<double>(mentions.size())}};
}

}  // namespace ablate
