#include "results/analysis/table_judge.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <ranges>
#include <utility>

#include "absl/functional/function_ref.h"
#include "results/stats/descriptive.h"

namespace ablate {
namespace {

const SeedScores& ScoresOf(const TableScores& scores, const std::string& variant) {
  static const SeedScores kNone;
  const auto row = scores.find(variant);
  return row == scores.end() ? kNone : row->second;
}

Comparison CompareRows(const Contrast& contrast,
                       absl::FunctionRef<const SeedScores&(const std::string&)> scores_of) {
  std::vector<WeightedScores> terms;
  terms.reserve(contrast.weights.size());
  for (const auto& [variant, weight] : contrast.weights)
    terms.push_back({&scores_of(variant), weight});
  return Compare(terms);
}

// On their first `seeds`: by the runs that did not diverge, then by the sum of those.
std::string BestRow(const Contrast& contrast, const TableScores& scores, size_t seeds,
                    bool higher_is_better) {
  return std::ranges::max(contrast.weights | std::views::keys, {}, [&](const std::string& variant) {
    std::pair<int, double> merit;
    for (const auto& [seed, score] : ScoresOf(scores, variant) | std::views::take(seeds)) {
      if (std::isfinite(score))
        merit = {merit.first + 1, merit.second + (higher_is_better ? score : -score)};
    }
    return merit;
  });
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
                       std::span<const std::string> variants, int64_t tables)
    : task_(task),
      baseline_(std::move(baseline)),
      rule_{.higher_is_better = task.higher_is_better,
            .rounds = rounds,
            .tables = tables,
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

double UsualMargin(const PlanTask& task, double score) {
  if (!task.higher_is_better) return 0.01 * std::abs(score);
  return task.metric.starts_with("bleu") ? 1 : 0.01;
}

// A metric that is not ours may have any offset and direction, so it gets the baseline's standard
// deviation. The first round settles it.
double TableJudge::DefaultMargin(const TableScores& scores) const {
  std::vector<double> first;
  if (const auto baseline = scores.find(baseline_); baseline != scores.end()) {
    for (const auto& [seed, score] : baseline->second) first.push_back(score);
  }
  if (!rule_.rounds.empty()) first.resize(std::min<size_t>(first.size(), rule_.rounds.front()));
  std::erase_if(first, [](double score) { return !std::isfinite(score); });
  if (!task_.trainer.knows_data) return first.size() < 2 ? 0 : SampleSd(first);
  return UsualMargin(task_, first.empty() ? 0 : MeanOf(first));
}

VerdictRule TableJudge::ForSums(VerdictRule rule) {
  rule.solved_at = rule.max_difference = std::nullopt;
  return rule;
}

void TableJudge::FitRule(const TableScores& scores) {
  rule_.margin = task_.margin.value_or(DefaultMargin(scores));
  std::vector<double> all;
  for (const auto& [variant, by_seed] : scores) {
    for (const auto& [seed, score] : by_seed) all.push_back(score);
  }
  const std::optional<ConfidenceInterval> range = RangeOfMetric(task_.metric, all);
  rule_.max_difference = range ? std::optional(range->high - range->low) : std::nullopt;
}

std::vector<Comparison> TableJudge::Members(const Comparisons& all, const TableScores& scores,
                                            const BorrowedScores& borrowed, int64_t seeds,
                                            std::set<Loan>& wanted) const {
  const VerdictRule rule = RuleFor(all);
  std::vector<Comparison> members;
  for (const Contrast& contrast : all.contrasts) {
    Comparison& member =
        members.emplace_back(CompareRows(contrast, std::bind_front(ScoresOf, std::cref(scores))));
    for (const auto& [variant, weight] : contrast.weights) {
      if (attempts_.contains(variant))
        member.attempt = std::max(member.attempt, attempts_.at(variant));
    }
    const int64_t count = seeds > 0 ? seeds : std::ssize(member.variant);
    if (borrowed.empty() || std::ssize(member.variant) < count ||
        !MayDiffer(member.First(count), rule, std::ssize(all.contrasts)))
      continue;

    const std::string lender = BestRow(contrast, scores, count, rule.higher_is_better);
    bool borrows = false;
    const Comparison control =
        CompareRows(contrast, [&](const std::string& variant) -> const SeedScores& {
          const auto loan = borrowed.find({variant, lender});
          if (loan == borrowed.end()) return ScoresOf(scores, variant);
          borrows = true;
          wanted.insert(loan->first);
          return loan->second;
        });
    if (borrows) member.control = {control};
    if (std::ssize(control.variant) < count) member = {};
  }
  return members;
}

std::set<Loan> TableJudge::Wanted(const TableScores& scores, const BorrowedScores& borrowed,
                                  int64_t seeds) {
  std::set<Loan> wanted;
  if (borrowed.empty()) return wanted;
  FitRule(scores);
  for (const Comparisons* all : {&variants_, &effects_})
    Members(*all, scores, borrowed, seeds, wanted);
  return wanted;
}

void TableJudge::Look(const TableScores& scores, const BorrowedScores& borrowed, int64_t seeds) {
  FitRule(scores);
  std::set<Loan> unused;
  for (Comparisons* all : {&variants_, &effects_})
    all->family.Look(Members(*all, scores, borrowed, seeds, unused), RuleFor(*all), seeds);
}

bool TableJudge::StaysOpen(const std::string& variant, const TableScores& scores, int64_t seeds) {
  FitRule({{baseline_, ScoresOf(scores, baseline_)}});
  const Comparison pair = Compare(std::array<WeightedScores, 2>{
      {{&ScoresOf(scores, variant), 1}, {&ScoresOf(scores, baseline_), -1}}});
  return std::ssize(pair.variant) >= seeds && ablate::StaysOpen(pair.First(seeds), rule_);
}

void TableJudge::LookAtAll(const TableScores& scores, const BorrowedScores& borrowed) {
  if (rule_.rounds.empty()) Look(scores, borrowed, 0);
  for (const int64_t seeds : std::vector(rule_.rounds)) Look(scores, borrowed, seeds);
}

std::set<std::string> TableJudge::OpenRows(int64_t seeds) const {
  std::set<std::string> rows;
  for (const Comparisons* all : {&variants_, &effects_}) {
    for (size_t i = 0; i < all->contrasts.size(); ++i) {
      const Judgement& judgement = all->family.judgements()[i];
      const bool unproven_win =
          all == &variants_ && judgement.verdict == Verdict::kBetter && !judgement.decisive;
      if (!(judgement.open() || unproven_win) || judgement.seeds != seeds) continue;
      for (const auto& [variant, weight] : all->contrasts[i].weights) rows.insert(variant);
    }
  }
  return rows;
}

}  // namespace ablate
