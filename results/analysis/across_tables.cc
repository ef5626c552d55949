#include "results/analysis/across_tables.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/names.h"
#include "results/analysis/costs.h"
#include "results/analysis/series.h"
#include "results/stats/descriptive.h"

namespace ablate {
namespace {

constexpr size_t kMinToCorrelate = 4;
constexpr size_t kMaxTablesInPairs = 24;
constexpr size_t kMaxToConfirm = 5;
constexpr double kPromisingP = 0.2;
constexpr int64_t kMinConfirmationSeeds = 5;
constexpr int64_t kMaxConfirmationSeeds = 10;

using RowsByVariant = std::map<std::string_view, const ReportRow*>;

RowsByVariant ScoredRows(const ReportTable& table) {
  RowsByVariant rows;
  for (const ReportRow& row : table.rows) {
    if (row.mean) rows[row.variant] = &row;
  }
  return rows;
}

// The mean of independent estimates.
TEstimate Average(std::span<const TEstimate> estimates) {
  const auto count = static_cast<double>(estimates.size());
  TEstimate mean = {.degrees = 0};
  for (const TEstimate& estimate : estimates) {
    mean.value += estimate.value / count;
    mean.standard_error = std::hypot(mean.standard_error, estimate.standard_error / count);
    mean.degrees += estimate.degrees;
  }
  return mean;
}

std::vector<VariantSummary> Summarise(const std::vector<ReportTable>& tables) {
  struct Tally {
    std::map<Verdict, int64_t> verdicts;
    std::vector<double> ranks;
    std::vector<TEstimate> log_times;  // over the baseline's, with the noise of its own alone
  };
  std::map<std::string, Tally> tallies;
  for (const ReportTable& table : tables) {
    const ReportRow* baseline = table.Baseline();
    for (const ReportRow& row : table.rows) {
      if (!row.rank) continue;
      Tally& tally = tallies[row.variant];
      tally.ranks.push_back(*row.rank);
      if (row.judgement) ++tally.verdicts[row.judgement->verdict];
      if (row.mean && row.step_ms && baseline != nullptr && baseline->step_ms) {
        tally.log_times.emplace_back(LogStepTime(row)).value -= std::log(*baseline->step_ms);
      }
    }
  }
  std::vector<VariantSummary> summary;
  std::vector<size_t> timed;
  std::vector<TEstimate> times;
  std::vector<double> ranks;
  for (const auto& [variant, tally] : tallies) {
    summary.push_back({variant, std::ssize(tally.ranks), tally.verdicts, MeanOf(tally.ranks)});
    if (tally.log_times.empty()) continue;
    timed.push_back(summary.size() - 1);
    ranks.push_back(summary.back().mean_rank);
    summary.back().relative_time = std::exp(times.emplace_back(Average(tally.log_times)).value);
  }
  const std::vector<bool> front = ParetoFront(times, ranks);
  for (size_t i = 0; i < timed.size(); ++i) summary[timed[i]].on_pareto_front = front[i];
  std::ranges::stable_sort(summary, {}, &VariantSummary::mean_rank);
  return summary;
}

using RanksByVariant = std::map<std::string, double>;  // or any numbers of which less is better

RanksByVariant Ranks(const ReportTable& table) {
  RanksByVariant ranks;
  for (const ReportRow& row : table.rows) {
    if (row.mean) ranks[row.variant] = row.rank.value_or(0);
  }
  return ranks;
}

std::optional<TaskCorrelation> Correlate(std::string first, const RanksByVariant& ours,
                                         std::string second, const RanksByVariant& theirs) {
  std::vector<double> x;
  std::vector<double> y;
  for (const auto& [variant, rank] : ours) {
    const auto other = theirs.find(variant);
    if (other == theirs.end() || !std::isfinite(other->second)) continue;
    x.push_back(rank);
    y.push_back(other->second);
  }
  const std::optional<double> rho = RankCorrelation(x, y);
  if (!rho || x.size() < kMinToCorrelate) return std::nullopt;
  return TaskCorrelation{std::move(first), std::move(second), std::ssize(x), *rho,
                         RankCorrelationInterval(*rho, std::ssize(x))};
}

// Each task against the mean ranks on the others of its size.
std::vector<TaskCorrelation> CorrelateWithTheRest(const std::vector<ReportTable>& tables,
                                                  const std::vector<RanksByVariant>& ranks) {
  std::map<std::pair<std::string, std::string>, std::pair<double, double>> totals;  // sum and count
  for (size_t i = 0; i < tables.size(); ++i) {
    for (const auto& [variant, rank] : ranks[i]) {
      auto& [sum, count] = totals[{tables[i].size, variant}];
      sum += rank;
      ++count;
    }
  }
  std::vector<TaskCorrelation> correlations;
  for (size_t i = 0; i < tables.size(); ++i) {
    RanksByVariant rest = ranks[i];
    for (auto& [variant, rank] : rest) {
      const auto [sum, count] = totals[{tables[i].size, variant}];
      rank = (sum - rank) / (count - 1);
    }
    if (auto pair = Correlate(tables[i].Title(), ranks[i], "the other tasks", rest))
      correlations.push_back(*std::move(pair));
  }
  return correlations;
}

std::vector<TaskCorrelation> CorrelateTasks(const std::vector<ReportTable>& tables) {
  std::vector<RanksByVariant> ranks;
  ranks.reserve(tables.size());
  for (const ReportTable& table : tables) ranks.push_back(Ranks(table));

  std::vector<TaskCorrelation> correlations;
  if (tables.size() > kMaxTablesInPairs) return CorrelateWithTheRest(tables, ranks);
  for (size_t a = 0; a < tables.size(); ++a) {
    for (size_t b = a + 1; b < tables.size(); ++b) {
      if (tables[a].size != tables[b].size) continue;
      if (auto pair = Correlate(tables[a].Title(), ranks[a], tables[b].Title(), ranks[b])) {
        correlations.push_back(*std::move(pair));
      }
    }
  }
  return correlations;
}

void CompareWithPublished(ReportTable& table) {
  RanksByVariant published = table.task.published.scores;
  if (published.empty()) return;
  for (auto& [variant, score] : published) score = -table.Gain(score);
  table.agreement = Correlate(table.Title(), Ranks(table), table.task.published.source, published);
}

// `sizes` are one task's tables, smallest first.
void AddSizeTrends(std::span<const ReportTable> sizes, Report& report) {
  const RowsByVariant small = ScoredRows(sizes.front());
  const RowsByVariant large = ScoredRows(sizes.back());
  if (!small.contains(report.baseline) || !large.contains(report.baseline)) return;
  std::map<std::string_view, std::map<std::string, double>> deltas;
  for (const ReportTable& table : sizes) {
    for (const ReportRow& row : table.rows) {
      if (!row.judgement || !row.judgement->delta) continue;
      deltas[row.variant][table.size] = *row.judgement->delta;
    }
  }
  const size_t first = report.size_trends.size();
  std::vector<Comparison> changes;
  for (const auto& [variant, row] : large) {
    if (row->is_baseline || !small.contains(variant)) continue;
    const std::array<WeightedScores, 4> terms = {{{&row->scores, 1},
                                                  {&large.at(report.baseline)->scores, -1},
                                                  {&small.at(variant)->scores, -1},
                                                  {&small.at(report.baseline)->scores, 1}}};
    changes.push_back(Compare(terms));
    std::set<Verdict> ends;
    for (const ReportRow* end : {small.at(variant), row}) {
      if (end->judgement) ends.insert(end->judgement->verdict);
    }
    // Tuning's luck could make a trend of no effect at all.
    const bool retuned = row->borrowed.contains(report.baseline) ||
                         small.at(variant)->borrowed.contains(report.baseline);
    if (!row->judgement || !small.at(variant)->judgement ||
        (retuned && !ends.contains(Verdict::kBetter) && !ends.contains(Verdict::kWorse)))
      changes.back() = {{MeanOf(changes.back().Differences())}, {0}};
    report.size_trends.push_back({.task = sizes.back().task.name,
                                  .variant = row->variant,
                                  .deltas = deltas[variant],
                                  .reverses = ends == std::set{Verdict::kBetter, Verdict::kWorse}});
  }
  const std::vector<Judgement> judgements =
      JudgeFamily(changes, TableJudge::ForSums(sizes.back().rule));
  for (size_t i = 0; i < changes.size(); ++i) report.size_trends[first + i].change = judgements[i];
}

// An open verdict that leans the right way, and by more than a coin toss would.
bool IsPromising(const ReportTable& table, const ReportRow& row) {
  if (!row.judgement || row.judgement->verdict != Verdict::kInconclusive || row.at_floor ||
      row.mid_round) {
    return false;
  }
  const double gain = table.Gain(row.judgement->delta.value_or(0));
  if (row.judgement->evidence != Evidence::kTTest) return gain > table.rule.margin;
  return gain > table.rule.margin / 2 && row.judgement->p.value_or(1) < kPromisingP;
}

}  // namespace

void AnalyseAcrossTables(Report& report) {
  for (ReportTable& table : report.tables) CompareWithPublished(table);
  if (report.tables.size() < 2) return;
  report.scalings = FitScalings(report);
  report.summary = Summarise(report.tables);
  report.correlations = CorrelateTasks(report.tables);
  for (auto first = report.tables.begin(); first != report.tables.end();) {
    const auto last = std::find_if(first, report.tables.end(), [&](const ReportTable& table) {
      return table.task.name != first->task.name;
    });
    if (last - first > 1) AddSizeTrends({first, last}, report);
    first = last;
  }
}

void SuggestConfirmation(std::string_view folder, Report& report) {
  std::set<std::pair<std::string, std::string_view>> confirmed;
  for (const ReportTable& table : report.confirmations) {
    for (const ReportRow& row : table.rows) confirmed.emplace(table.Title(), row.variant);
  }
  std::vector<std::pair<const ReportTable*, ReportRow*>> candidates;
  for (ReportTable& table : report.tables) {
    for (ReportRow& row : table.rows) {
      if (!IsPromising(table, row) || confirmed.contains({table.Title(), row.variant})) continue;
      candidates.emplace_back(&table, &row);
    }
  }
  std::ranges::stable_sort(candidates, {}, [](const auto& entry) { return entry.second->rank; });
  for (const auto& [table, row] : candidates) {
    const bool listed = std::ranges::count(report.promising, row->variant) > 0;
    row->promising = listed || report.promising.size() < kMaxToConfirm;
    if (row->promising && !listed) report.promising.push_back(row->variant);
  }
  if (report.promising.empty()) return;

  int64_t seeds = kMinConfirmationSeeds;
  for (const auto& [table, row] : candidates) {
    if (!row->promising) continue;
    Judgement seen = *row->judgement;
    seen.seeds = 0;  // none of them counts again
    VerdictRule rule = table->rule;
    rule.rounds.clear();
    seeds = std::max(seeds, SeedsToSettle(seen, rule, std::ssize(report.promising)).value_or(0));
  }
  report.confirm_command = absl::StrCat("ablate confirm ", ShellWord(folder), " --variants ",
                                        ShellWord(absl::StrJoin(report.promising, ",")),
                                        " --seeds ", std::min(seeds, kMaxConfirmationSeeds));
  if (report.tables.front().task.trainer.needs_command)
    report.confirm_command += " -- YOUR COMMAND";
}

}  // namespace ablate
