#include "results/analysis/within_table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "results/stats/descriptive.h"

namespace ablate {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

double ScoreOrWorst(const RunResult& run, bool higher_is_better) {
  return run.score.value_or(higher_is_better ? -kInfinity : kInfinity);
}

const RunResult* RunOfSeed(const ReportRow& row, int64_t seed) {
  const auto found = std::ranges::lower_bound(row.runs, seed, {}, &RunResult::seed);
  return found == row.runs.end() || found->seed != seed ? nullptr : &*found;
}

void Describe(const PlanTask& task, ReportRow& row) {
  if (!row.finished() || row.runs.empty()) return;
  std::vector<double> scores;
  scores.reserve(row.runs.size());
  for (const RunResult& run : row.runs) scores.push_back(ScoreOrWorst(run, task.higher_is_better));
  if (task.solved_at) {
    row.solved = std::ranges::count_if(scores, [&, bar = *task.solved_at](double score) {
      return task.higher_is_better ? score >= bar : score <= bar;
    });
  }
  if (row.status != RowStatus::kOk) return;
  row.mean = MeanOf(scores);
  if (scores.size() > 1) row.sd = SampleSd(scores);
}

// One point of a score, or 1% of the baseline's loss.
double DefaultMargin(const ReportTable& table) {
  if (table.task.higher_is_better) return absl::StartsWith(table.task.metric, "bleu") ? 1 : 0.01;
  const ReportRow* baseline = table.Baseline();
  return baseline != nullptr ? 0.01 * std::abs(baseline->mean.value_or(0)) : 0;
}

void RankRows(ReportTable& table) {
  std::vector<ReportRow*> rows;
  std::vector<double> losses;
  for (ReportRow& row : table.rows) {
    if (!row.finished()) continue;
    rows.push_back(&row);
    losses.push_back(row.mean ? -table.Gain(*row.mean) : kInfinity);
    row.at_floor = row.mean && table.task.floor &&
                   table.Gain(*row.mean - *table.task.floor) <= 2 * table.rule.margin;
  }
  const std::vector<double> ranks = RanksOf(losses);
  for (size_t i = 0; i < rows.size(); ++i) rows[i]->rank = ranks[i];
}

void MarkParetoFront(ReportTable& table) {
  std::vector<ReportRow*> rows;
  std::vector<double> times;
  std::vector<double> losses;
  for (ReportRow& row : table.rows) {
    if (!row.mean || !row.step_ms) continue;
    rows.push_back(&row);
    times.push_back(*row.step_ms);
    losses.push_back(-table.Gain(*row.mean));
  }
  const std::vector<bool> front = ParetoFront(times, losses);
  for (size_t i = 0; i < rows.size(); ++i) rows[i]->on_pareto_front = front[i];
}

// Unfinished and failed rows stay in the family, so that a verdict does not depend on how far the
// sweep has come.
void JudgeRows(const ReportRow& baseline, ReportTable& table) {
  std::vector<ReportRow*> members;
  std::vector<std::vector<double>> differences;
  for (ReportRow& row : table.rows) {
    if (row.is_baseline || row.status == RowStatus::kInvalid ||
        row.status == RowStatus::kNotApplicable) {
      continue;
    }
    members.push_back(&row);
    differences.emplace_back();
    if (!row.finished() || !baseline.finished()) continue;
    const std::array<WeightedRow, 2> terms = {{{&row, 1}, {&baseline, -1}}};
    differences.back() = PairedContrast(terms, table.rule.higher_is_better);
  }
  table.family_size = std::ssize(members);
  const std::vector<Judgement> judgements = JudgeFamily(differences, table.rule);
  for (size_t i = 0; i < members.size(); ++i) {
    if (!members[i]->finished() || !baseline.finished()) continue;
    const Judgement& seen = members[i]->judgement.emplace(judgements[i]);
    if (seen.verdict != Verdict::kInconclusive || seen.evidence != Evidence::kTTest) continue;
    members[i]->seeds_needed =
        std::max(seen.seeds + 1, SeedsNeeded(seen.delta.value_or(0), seen.sd.value_or(0),
                                             table.rule.margin, table.family_size));
  }
}

void FlagCosts(const ReportRow& baseline, ReportRow& row) {
  const auto flag = [](double cost, double baseline_cost) -> std::optional<double> {
    if (cost <= 0 || baseline_cost <= 0) return std::nullopt;
    if (std::abs(cost / baseline_cost - 1) <= kCostTolerance) return std::nullopt;
    return cost / baseline_cost;
  };
  const auto steps = static_cast<double>(row.steps);
  const auto baseline_steps = static_cast<double>(baseline.steps);
  row.cost = {flag(static_cast<double>(row.parameters), static_cast<double>(baseline.parameters)),
              flag(row.flops_per_step * steps, baseline.flops_per_step * baseline_steps),
              flag(row.step_ms.value_or(0) * steps, baseline.step_ms.value_or(0) * baseline_steps)};
}

// The mean validation score at each rate that finished.
std::map<double, double> ScoresByRate(const ReportRow& row, bool higher_is_better) {
  std::map<double, std::vector<double>> scores;
  for (const RunResult& run : row.tuning.runs) {
    if (run.status != RowStatus::kOk && run.status != RowStatus::kDiverged) continue;
    scores[run.learning_rate].push_back(ScoreOrWorst(run, higher_is_better));
  }
  std::map<double, double> means;
  for (const auto& [rate, values] : scores) means[rate] = MeanOf(values);
  return means;
}

void SummariseTuning(const ReportTable& table, const ReportRow& baseline, ReportRow& row) {
  const std::map<double, double> scores = ScoresByRate(row, table.rule.higher_is_better);
  const auto chosen = row.learning_rate ? scores.find(*row.learning_rate) : scores.end();
  if (chosen == scores.end() || !std::isfinite(chosen->second)) return;

  std::vector<double> drops;
  const auto add_drop = [&](auto other) {
    drops.push_back(table.Gain(chosen->second - other->second));
  };
  if (chosen != scores.begin()) add_drop(std::prev(chosen));
  if (std::next(chosen) != scores.end()) add_drop(std::next(chosen));
  row.tuning.at_edge = drops.size() < 2;
  if (!drops.empty()) {
    row.tuning.sensitivity = std::ranges::max(drops);
    // The difference between two runs has an sd of sqrt(2) times that of one.
    row.tuning.close_call = std::ranges::min(drops) < 2 * std::numbers::sqrt2 * row.sd.value_or(0);
  }

  const std::map<double, double> baseline_scores =
      ScoresByRate(baseline, table.rule.higher_is_better);
  const double shared = baseline.learning_rate.value_or(0);
  if (!row.is_baseline && scores.contains(shared) && baseline_scores.contains(shared)) {
    row.tuning.delta_at_shared_rate = scores.at(shared) - baseline_scores.at(shared);
  }
}

std::optional<double> MetricOf(const RunResult* run, const std::string& name) {
  if (run == nullptr || !run->score) return std::nullopt;
  const auto found = run->scores.metrics.find(name);
  if (found == run->scores.metrics.end() || !std::isfinite(found->second)) return std::nullopt;
  return found->second;
}

void AddSideMetrics(const PlanTask& task, const ReportRow& baseline, ReportRow& row) {
  if (!row.mean) return;
  std::set<std::string> names;
  for (const RunResult& run : row.runs) {
    for (const auto& [name, score] : run.scores.metrics) names.insert(name);
  }
  for (const std::string& name : names) {
    std::vector<double> values;
    std::vector<double> differences;
    for (const RunResult& run : row.runs) {
      const std::optional<double> value = MetricOf(&run, name);
      const std::optional<double> base = MetricOf(RunOfSeed(baseline, run.seed), name);
      if (value) values.push_back(*value);
      if (value && base && baseline.mean && !row.is_baseline) differences.push_back(*value - *base);
    }
    if (!values.empty() && values.size() < row.runs.size()) {
      row.notes.push_back(
          absl::StrCat("only ", values.size(), " of ", row.runs.size(), " seeds have ", name));
    }
    if (name == task.metric || values.size() < row.runs.size()) continue;
    SideMetric& metric = row.side_metrics[name] = MeanOverSeeds(values);
    if (!differences.empty()) metric.delta = MeanOf(differences);
    if (differences.size() > 1) metric.interval = EstimateMean(differences).Interval95();
  }
}

// The interaction of a+b is (a+b) - a - b + baseline, on each seed.
void AddAdditivity(const ReportRow& baseline, ReportTable& table) {
  if (!baseline.mean) return;
  std::map<std::string_view, const ReportRow*> scored;
  for (const ReportRow& row : table.rows) {
    if (row.mean && !row.is_baseline) scored[row.variant] = &row;
  }
  const auto delta = [&](const ReportRow* row) { return row->mean.value_or(0) - *baseline.mean; };
  std::vector<std::vector<double>> interactions;
  for (const auto& [name, row] : scored) {
    const std::vector<std::string_view> parts = absl::StrSplit(name, '+');
    const auto was_run = [&](std::string_view part) { return scored.contains(part); };
    if (parts.size() < 2 || !std::ranges::all_of(parts, was_run)) continue;
    std::vector<WeightedRow> terms = {{row, 1}, {&baseline, static_cast<double>(parts.size() - 1)}};
    Additivity additivity{.variant = row->variant, .together = delta(row)};
    for (const std::string_view part : parts) {
      terms.push_back({scored.at(part), -1});
      additivity.sum_of_parts += delta(scored.at(part));
    }
    table.additivity.push_back(additivity);
    interactions.push_back(PairedContrast(terms, table.rule.higher_is_better));
  }
  const std::vector<Judgement> judgements = JudgeFamily(interactions, table.rule);
  for (size_t i = 0; i < judgements.size(); ++i) table.additivity[i].interaction = judgements[i];
}

}  // namespace

std::vector<double> PairedContrast(std::span<const WeightedRow> terms, bool higher_is_better) {
  std::vector<double> contrasts;
  for (const RunResult& first : terms.front().row->runs) {
    double sum = 0;
    double magnitude = 0;
    size_t found = 0;
    for (const auto& [row, weight] : terms) {
      const RunResult* run = RunOfSeed(*row, first.seed);
      if (run == nullptr) break;
      sum += weight * ScoreOrWorst(*run, higher_is_better);
      magnitude += std::abs(weight * run->score.value_or(0));
      ++found;
    }
    // What is left of terms that cancel is rounding, not a difference.
    if (found == terms.size()) contrasts.push_back(std::abs(sum) < 1e-15 * magnitude ? 0 : sum);
  }
  return contrasts;
}

SideMetric MeanOverSeeds(std::span<const double> values) {
  SideMetric summary = {.mean = MeanOf(values)};
  if (values.size() > 1) summary.mean_interval = EstimateMean(values).Interval95();
  return summary;
}

void AnalyseTable(ReportTable& table) {
  for (ReportRow& row : table.rows) {
    Describe(table.task, row);
    table.seeds = std::max<int64_t>(table.seeds, std::ssize(row.runs));
  }
  table.rule = {table.task.higher_is_better, table.task.margin.value_or(DefaultMargin(table))};
  RankRows(table);
  MarkParetoFront(table);

  const ReportRow* baseline = table.Baseline();
  if (baseline == nullptr) return;
  JudgeRows(*baseline, table);
  for (ReportRow& row : table.rows) {
    FlagCosts(*baseline, row);
    SummariseTuning(table, *baseline, row);
    AddSideMetrics(table.task, *baseline, row);
  }
  AddAdditivity(*baseline, table);
}

}  // namespace ablate
