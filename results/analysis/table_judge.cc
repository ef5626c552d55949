#include "results/analysis/table_judge.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "results/stats/descriptive.h"

namespace ablate {
namespace {

void LookAt(const TableScores& scores, const VerdictRule& rule, int64_t seeds,
            TableJudge::Comparisons& all) {
  static const SeedScores kNone;
  std::vector<Comparison> members;
  members.reserve(all.contrasts.size());
  for (const Contrast& contrast : all.contrasts) {
    std::vector<WeightedScores> terms;
    terms.reserve(contrast.weights.size());
    for (const auto& [variant, weight] : contrast.weights) {
      const auto row = scores.find(variant);
      terms.push_back({row == scores.end() ? &kNone : &row->second, weight});
    }
    members.push_back(Compare(terms));
  }
  all.family.Look(members, rule, seeds);
}

}  // namespace

double WorstScore(bool higher_is_better) {
  return (higher_is_better ? -1 : 1) * std::numeric_limits<double>::infinity();
}

std::optional<ConfidenceInterval> RangeOfMetric(std::string_view metric,
                                                std::span<const double> scores) {
  constexpr std::array<std::string_view, 5> kShares = {"accuracy", "exact_match", "f1", "rouge",
                                                       "bleu"};
  if (std::ranges::none_of(kShares, [&](auto stem) { return metric.starts_with(stem); }))
    return std::nullopt;
  for (const double high : {metric.starts_with("bleu") ? 100.0 : 1.0, 100.0}) {
    const auto fits = [high](double score) {
      return !std::isfinite(score) || (score >= 0 && score <= high);
    };
    if (std::ranges::all_of(scores, fits)) return ConfidenceInterval{0, high};
  }
  return std::nullopt;
}

Comparison Compare(std::span<const WeightedScores> terms) {
  Comparison comparison;
  for (const auto& [seed, unused] : *terms.front().scores) {
    if (!std::ranges::all_of(
            terms, [&](const WeightedScores& term) { return term.scores->contains(seed); }))
      continue;
    double& variant = comparison.variant.emplace_back();
    double& baseline = comparison.baseline.emplace_back();
    for (const auto& [scores, weight] : terms) {
      (weight > 0 ? variant : baseline) += std::abs(weight) * scores->at(seed);
    }
  }
  return comparison;
}

TableJudge::TableJudge(const PlanTask& task, const std::vector<int64_t>& rounds,
                       const StudyDesign& design, std::string baseline,
                       std::span<const std::string> variants)
    : task_(task),
      baseline_(std::move(baseline)),
      rule_{.higher_is_better = task.higher_is_better,
            .rounds = rounds,
            .all_or_nothing = task.all_or_nothing || task.solved_at.has_value(),
            .solved_at = task.solved_at,
            .distrusts_seeds = !task.trainer.uses_seeds} {
  for (const std::string& variant : variants) {
    variants_.contrasts.push_back({variant, {{variant, 1}, {baseline_, -1}}});
  }
  effects_.contrasts = design.Effects(baseline_);
  std::erase_if(effects_.contrasts, [&](const Contrast& effect) {
    return std::ranges::any_of(effect.weights, [&](const auto& term) {
      return term.first != baseline_ && std::ranges::count(variants, term.first) == 0;
    });
  });
  for (Comparisons* all : {&variants_, &effects_}) all->family = Family(all->contrasts.size());
}

// One point of one of our scores; otherwise 1% of the baseline's. The first round settles it.
double TableJudge::DefaultMargin(const TableScores& scores) const {
  if (task_.higher_is_better && task_.trainer.knows_data)
    return task_.metric.starts_with("bleu") ? 1 : 0.01;
  std::vector<double> first;
  if (const auto baseline = scores.find(baseline_); baseline != scores.end()) {
    for (const auto& [seed, score] : baseline->second) first.push_back(score);
  }
  if (!rule_.rounds.empty()) first.resize(std::min<size_t>(first.size(), rule_.rounds.front()));
  std::erase_if(first, [](double score) { return !std::isfinite(score); });
  return first.empty() ? 0 : 0.01 * std::abs(MeanOf(first));
}

VerdictRule TableJudge::ForSums(VerdictRule rule) {
  rule.solved_at = rule.max_difference = std::nullopt;
  return rule;
}

void TableJudge::Look(const TableScores& scores, int64_t seeds) {
  rule_.margin = task_.margin.value_or(DefaultMargin(scores));
  std::vector<double> all;
  for (const auto& [variant, by_seed] : scores) {
    for (const auto& [seed, score] : by_seed) all.push_back(score);
  }
  const std::optional<ConfidenceInterval> range = RangeOfMetric(task_.metric, all);
  rule_.max_difference = range ? std::optional(range->high - range->low) : std::nullopt;
  LookAt(scores, rule_, seeds, variants_);
  LookAt(scores, ForSums(rule_), seeds, effects_);
}

void TableJudge::LookAtAll(const TableScores& scores) {
  if (rule_.rounds.empty()) Look(scores, 0);
  for (const int64_t seeds : std::vector(rule_.rounds)) Look(scores, seeds);
}

std::set<std::string> TableJudge::OpenRows(int64_t seeds) const {
  std::set<std::string> rows;
  for (const Comparisons* all : {&variants_, &effects_}) {
    for (size_t i = 0; i < all->contrasts.size(); ++i) {
      const Judgement& judgement = all->family.judgements()[i];
      if (!judgement.open() || judgement.seeds != seeds) continue;
      for (const auto& [variant, weight] : all->contrasts[i].weights) rows.insert(variant);
    }
  }
  return rows;
}

}  // namespace ablate
