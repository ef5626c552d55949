#include "results/analysis/tuning_summary.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>

#include "results/stats/descriptive.h"

namespace ablate {
namespace {

using Trials = std::map<std::pair<TunedValues, double>, SeedScores>;  // by setting, then rate

Trials TrialsOf(const ReportRow& row, bool higher_is_better) {
  Trials trials;
  for (const RunResult& run : row.tuning.runs) {
    if (run.status != RowStatus::kOk && run.status != RowStatus::kDiverged) continue;
    trials[{run.tuned, run.learning_rate}][run.seed] =
        run.score.value_or(WorstScore(higher_is_better));
  }
  return trials;
}

std::vector<double> Differences(const SeedScores& a, const SeedScores& b) {
  return Compare(std::array<WeightedScores, 2>{{{&a, 1}, {&b, -1}}}).Differences();
}

// On one seed, a rival is close if it trails by less than the noise of a seed. On several, if it
// stayed in to the end and may be ahead by half the margin.
bool IsClose(const ReportTable& table, const ReportRow& row, const SeedScores& chosen,
             const SeedScores& rival) {
  const std::vector<double> differences = Differences(chosen, rival);
  if (differences.size() < chosen.size()) return false;
  const double lead = table.Gain(MeanOf(differences));
  // The difference between two runs has an sd of sqrt(2) times that of one.
  if (differences.size() == 1) return lead < 2 * std::numbers::sqrt2 * row.sd.value_or(0);
  return lead - 2 * EstimateMean(differences).standard_error < -table.rule.margin / 2;
}

}  // namespace

void SummariseTuning(const ReportTable& table, const ReportRow& baseline, ReportRow& row) {
  const Trials trials = TrialsOf(row, table.rule.higher_is_better);
  const auto chosen =
      row.learning_rate ? trials.find({row.tuned, *row.learning_rate}) : trials.end();
  if (chosen == trials.end() || !std::isfinite(chosen->second.begin()->second)) return;
  TuningSummary& tuning = row.tuning;
  tuning.settings = std::ssize(trials);
  tuning.seeds = std::ssize(chosen->second);

  std::vector<double> drops;  // at the neighbouring rates
  for (auto other = trials.begin(); other != trials.end(); ++other) {
    if (other == chosen) continue;
    tuning.close_call |= IsClose(table, row, chosen->second, other->second);
    const std::vector<double> differences = Differences(chosen->second, other->second);
    if ((std::next(other) == chosen || other == std::next(chosen)) &&
        other->first.first == row.tuned && !differences.empty()) {
      drops.push_back(table.Gain(MeanOf(differences)));
    }
  }
  tuning.at_edge = drops.size() == 1;
  if (!drops.empty()) tuning.sensitivity = std::ranges::max(drops);

  const Trials baseline_trials = TrialsOf(baseline, table.rule.higher_is_better);
  const std::pair shared(baseline.tuned, baseline.learning_rate.value_or(-1));
  if (row.is_baseline || !trials.contains(shared) || !baseline_trials.contains(shared)) return;
  const std::vector<double> differences =
      Differences(trials.at(shared), baseline_trials.at(shared));
  if (!differences.empty()) tuning.delta_at_shared_rate = MeanOf(differences);
}

}  // namespace ablate
