#include "harness/search/settings.h"

#include <algorithm>
#include <cmath>

#include "results/analysis/table_judge.h"

namespace ablate {
namespace {

constexpr int kMaxAutoExtensions = 6;
// Rows at one rate need no further runs to be compared, so a row leaves it only for some gain.
constexpr double kHeadStart = 0.001;

// The rate of `config` that matches `other`'s.
double MatchingRate(const RowConfig& config, const Setting& other) {
  const double scale = config.rate_scale / other.candidate->config->rate_scale;
  return scale == 1 ? other.learning_rate : TypableRate(other.learning_rate * scale);
}

// Tuning its rate would make such a row the baseline.
bool ChangesOnlyTheRate(const Row& row) {
  RowConfig own = *row.first().config;
  const RowConfig& baseline = *row.baseline->first().config;
  own.training.learning_rate = baseline.training.learning_rate;
  own.learning_rates = baseline.learning_rates;
  return own.rate_scale != baseline.rate_scale && TrainsTheSame(own, baseline);
}

}  // namespace

std::vector<Setting> FirstSettings(const Row& row, const std::optional<Setting>& baseline,
                                   const Candidate* pretraining) {
  std::vector<Setting> grid;
  for (const Candidate& candidate : row.candidates) {
    if (candidate.config->beyond_grid ||
        (pretraining != nullptr && !candidate.SharesModelWith(*pretraining)))
      continue;
    std::vector<double> rates = candidate.config->learning_rates;
    if (row.searches_rate()) {
      if (baseline) rates = {MatchingRate(*candidate.config, *baseline)};
      const size_t count = !baseline ? kFirstAutoRates : ChangesOnlyTheRate(row) ? 1 : 2;
      while (rates.size() < count) rates.push_back(kRateStep * rates.back());
    }
    for (const double rate : rates) grid.push_back({&candidate, rate});
  }
  return grid;
}

TuningRule TuningRuleOf(const Study& study, const Row& row) {
  const PlanTask task = row.task->Stored();
  const bool only_auto = row.searches_rate() && !study.suite.has_tune;
  // The baseline's choice is where every other row starts, so it gets more seeds.
  const int64_t seeds = only_auto ? (row.is_baseline() ? 2 : 1)
                        : study.suite.in_rounds || study.suite.has_tune ? 4
                                                                        : 1;
  TuningRule rule = {task.higher_is_better, task.all_or_nothing,
                     study.suite.max_tuning_seeds.value_or(seeds)};
  if (row.searches_rate()) rule.max_extensions = kMaxAutoExtensions;
  if (row.searches_rate() && task.floor) {
    const double margin = task.margin.value_or(UsualMargin(task, *task.floor));
    rule.floor = *task.floor + (task.higher_is_better ? 1 : -1) * kFloorMargins * margin;
  }
  if (only_auto && !row.is_baseline()) rule.head_start = kHeadStart;
  return rule;
}

Setting Borrow(const Setting& own, const Setting& lender) {
  const Row& row = *own.candidate->row;
  TunedValues wanted = own.candidate->config->tuned;
  for (const auto& [key, value] : lender.candidate->config->tuned) {
    if (wanted.contains(key)) wanted[key] = value;
  }
  const auto candidate = std::ranges::find(row.candidates, wanted,
                                           [](const Candidate& one) { return one.config->tuned; });
  Setting borrowed = {candidate == row.candidates.end() ? own.candidate : &*candidate,
                      own.learning_rate};
  if (row.tunes_rate() && lender.candidate->row->tunes_rate()) {
    const double rate = MatchingRate(*borrowed.candidate->config, lender);
    if (std::abs(rate / own.learning_rate - 1) > 0.02)
      borrowed.learning_rate = rate;  // and not by rounding
  }
  return borrowed;
}

}  // namespace ablate
