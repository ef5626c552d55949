#include "results/analysis/within_table.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "results/analysis/causes.h"
#include "results/analysis/costs.h"
#include "results/analysis/overfit.h"
#include "results/analysis/table_judge.h"
#include "results/analysis/training_length.h"
#include "results/analysis/tuning_summary.h"
#include "results/stats/descriptive.h"

namespace ablate {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// With rounds, a row that failed later keeps the scores on which earlier looks judged it.
void Describe(const ReportTable& table, ReportRow& row) {
  if (!row.finished() && table.rule.rounds.empty()) return;
  const PlanTask& task = table.task;
  std::vector<double> scores;
  for (const RunResult& run : row.runs) {
    if (run.status != RowStatus::kOk && run.status != RowStatus::kDiverged) break;
    row.scores[run.seed] =
        scores.emplace_back(run.score.value_or(WorstScore(task.higher_is_better)));
  }
  if (!row.finished() || scores.empty()) return;
  if (task.solved_at) {
    row.solved = std::ranges::count_if(scores, [&, bar = *task.solved_at](double score) {
      return task.higher_is_better ? score >= bar : score <= bar;
    });
  }
  if (row.status != RowStatus::kOk) return;
  row.mean = MeanOf(scores);
  if (scores.size() > 1) row.sd = SampleSd(scores);
}

// Rows on different seeds are ordered by their paired differences, which leave the seeds' luck out.
double LossForRanking(const ReportTable& table, const ReportRow& row) {
  if (!row.mean) return kInfinity;
  const ReportRow* baseline = table.Baseline();
  if (!row.judgement || !row.judgement->delta || !baseline->mean ||
      row.runs.size() == baseline->runs.size()) {
    return -table.Gain(*row.mean);
  }
  return -table.Gain(*baseline->mean + *row.judgement->delta);
}

void RankRows(ReportTable& table) {
  std::vector<ReportRow*> rows;
  std::vector<double> losses;
  for (ReportRow& row : table.rows) {
    if (!row.finished()) continue;
    rows.push_back(&row);
    losses.push_back(LossForRanking(table, row));
    row.at_floor = row.mean && table.task.floor &&
                   table.Gain(*row.mean - *table.task.floor) <= kFloorMargins * table.rule.margin;
  }
  const std::vector<double> ranks = RanksOf(losses);
  for (size_t i = 0; i < rows.size(); ++i) rows[i]->rank = ranks[i];
}

void MarkParetoFront(ReportTable& table) {
  std::vector<ReportRow*> rows;
  std::vector<TEstimate> times;
  std::vector<double> ranks;
  for (ReportRow& row : table.rows) {
    if (!row.mean || !row.step_ms) continue;
    rows.push_back(&row);
    times.push_back(LogStepTime(row));
    ranks.push_back(*row.rank);
  }
  const std::vector<bool> front = ParetoFront(times, ranks);
  for (size_t i = 0; i < rows.size(); ++i) rows[i]->on_pareto_front = front[i];
}

std::optional<Note> EvidenceNote(const ReportTable& table, const Judgement& judgement) {
  switch (judgement.evidence) {
    case Evidence::kNone:
      return Note::Withhold("control_missing",
                            "it and the baseline chose different settings, and the runs at one "
                            "setting are not all done; the same command trains them");
    case Evidence::kIdentical:
      return Note::Inform(
          "identical",
          table.task.trainer.uses_seeds
              ? "the same score as the baseline on every seed, so this task cannot tell them apart"
              : "the very same score as the baseline on every seed; check that its settings reach "
                "the trainer and take effect");
    case Evidence::kConstant:
      return Note::Inform(
          "constant",
          "the same difference on every seed, which gives no interval; judged by an exact test");
    case Evidence::kUnseeded:
      return Note::Withhold(
          "unseeded",
          "every seed gave the same score, as for the baseline, so there is no verdict. If the "
          "trainer ignores its seed, make it use it; if this is the best score, set solved_at");
    default:
      break;
  }
  if (judgement.from_control || (judgement.controlled && judgement.stretched)) {
    return Note::Inform("tuning_luck",
                        judgement.from_control
                            ? "tuning gave it another setting than the baseline, so the two were "
                              "also compared at one setting, and that smaller difference is shown"
                            : "it chose another setting than the baseline, and at one setting the "
                              "difference is not yet sure");
  }
  if (judgement.stretched) {
    return Note::Inform("awaits_exact_test",
                        "its seeds agree, but on an all-or-nothing task so few can agree by luck");
  }
  if (table.rule.rounds.empty() && judgement.seeds > 0 && judgement.seeds < table.seeds) {
    return Note::Inform("fewer_seeds", "compared on fewer seeds than the other rows");
  }
  return std::nullopt;
}

std::optional<Note> AttemptNote(const ReportRow& row) {
  if (row.attempt == 1) return std::nullopt;
  return Note::Inform(
      "later_attempt",
      absl::StrCat(
          "this folder has judged it on ", row.attempt,
          " choices of seeds, so its test is stricter; `seeds: auto` adds seeds at less cost"));
}

// Unfinished and failed rows stay in the family, so that a verdict does not depend on how far the
// sweep has come.
void JudgeRows(ReportTable& table) {
  const ReportRow* baseline = table.Baseline();
  std::vector<ReportRow*> members;
  std::vector<std::string> variants;
  TableScores scores;
  BorrowedScores borrowed;
  for (ReportRow& row : table.rows) {
    scores[row.variant] = row.scores;
    for (const auto& [lender, own] : row.borrowed) borrowed[{row.variant, lender}] = own;
    if (row.is_baseline || !row.in_family || baseline == nullptr) continue;
    members.push_back(&row);
    variants.push_back(row.variant);
  }
  TableJudge judge(table.task, table.rule.rounds, table.design,
                   baseline != nullptr ? baseline->variant : "", variants, table.rule.tables);
  for (const ReportRow* row : members) judge.SetAttempt(row->variant, row->attempt);
  judge.LookAtAll(scores, borrowed);
  table.rule = judge.rule();
  table.family_size = std::ssize(members);
  if (baseline == nullptr || !baseline->finished()) return;

  for (size_t i = 0; i < members.size(); ++i) {
    ReportRow& row = *members[i];
    if (!row.finished()) continue;
    const Judgement& seen = judge.variants().family.judgements()[i];
    // A row that diverged in tuning has no scores, and so no evidence.
    for (const std::optional<Note>& note :
         {row.scores.empty() || baseline->scores.empty() ? std::nullopt : EvidenceNote(table, seen),
          ObjectToOverfit(table, row), AttemptNote(row)}) {
      if (note) row.notes.push_back(*note);
    }
    if (!table.NotesOn(row, Severity::kWithhold).empty()) continue;
    row.judgement = seen;

    row.seeds_needed = SeedsToSettle(seen, table.rule, table.family_size);
  }
  for (size_t i = 0; i < judge.effects().contrasts.size(); ++i) {
    const Contrast& effect = judge.effects().contrasts[i];
    const bool finished = std::ranges::all_of(table.rows, [&](const ReportRow& row) {
      return row.judgement || row.is_baseline || !effect.weights.contains(row.variant);
    });
    if (!finished) continue;
    table.effects.push_back({effect.name, std::ranges::count(table.design.parts, effect.name) == 0,
                             judge.effects().family.judgements()[i]});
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
      const std::optional<double> base = MetricOf(baseline.RunOfSeed(run.seed), name);
      if (value) values.push_back(*value);
      if (value && base && baseline.mean && !row.is_baseline) differences.push_back(*value - *base);
    }
    if (!values.empty() && values.size() < row.runs.size()) {
      row.notes.push_back(Note::Inform(
          "partial_metric",
          absl::StrCat("only ", values.size(), " of ", row.runs.size(), " seeds have ", name)));
    }
    if (name == task.metric || values.size() < row.runs.size()) continue;
    SideMetric& metric = row.side_metrics[name] = MeanOverSeeds(name, values);
    if (!differences.empty()) metric.delta = MeanOf(differences);
    if (differences.size() < 2) continue;
    metric.interval = EstimateMean(differences).Interval95();
    if (const auto range = RangeOfMetric(name, values)) {
      metric.interval = metric.interval->ClampedTo({-range->high, range->high});
    }
  }
}

// The interaction of a+b is (a+b) - a - b + baseline, on each seed.
void AddAdditivity(const ReportRow& baseline, ReportTable& table) {
  if (!baseline.mean) return;
  std::map<std::string_view, const ReportRow*> scored;
  for (const ReportRow& row : table.rows) {
    if (row.judgement && row.judgement->delta) scored[row.variant] = &row;
  }
  std::vector<Comparison> interactions;
  for (const auto& [name, row] : scored) {
    const std::vector<std::string_view> parts = absl::StrSplit(name, '+');
    const auto was_run = [&](std::string_view part) { return scored.contains(part); };
    if (parts.size() < 2 || !std::ranges::all_of(parts, was_run)) continue;
    std::vector<WeightedScores> terms = {{&row->scores, 1},
                                         {&baseline.scores, static_cast<double>(parts.size() - 1)}};
    Additivity additivity{.variant = row->variant, .together = *row->judgement->delta};
    for (const std::string_view part : parts) {
      terms.push_back({&scored.at(part)->scores, -1});
      additivity.sum_of_parts += *scored.at(part)->judgement->delta;
    }
    table.additivity.push_back(additivity);
    interactions.push_back(Compare(terms));
    // The luck of tuning is in such a sum, so it gets its mean and no test. A design tests it.
    const auto is_retuned = [&](std::string_view one) {
      return scored.at(one)->borrowed.contains(baseline.variant);
    };
    if (is_retuned(name) || std::ranges::any_of(parts, is_retuned)) {
      interactions.back() = {{MeanOf(interactions.back().Differences())}, {0}};
    }
  }
  const std::vector<Judgement> judgements =
      JudgeFamily(interactions, TableJudge::ForSums(table.rule));
  for (size_t i = 0; i < judgements.size(); ++i) table.additivity[i].interaction = judgements[i];
}

}  // namespace

SideMetric MeanOverSeeds(std::string_view metric, std::span<const double> values) {
  SideMetric summary = {.mean = MeanOf(values)};
  if (values.size() < 2) return summary;
  const ConfidenceInterval interval = EstimateMean(values).Interval95();
  summary.mean_interval = interval.ClampedTo(RangeOfMetric(metric, values).value_or(interval));
  return summary;
}

void AnalyseTable(ReportTable& table) {
  for (ReportRow& row : table.rows) {
    Describe(table, row);
    FlagOverfit(table, row);
    table.seeds = std::max<int64_t>(table.seeds, std::ssize(row.runs));
  }
  JudgeRows(table);
  RankRows(table);

  MarkParetoFront(table);

  const ReportRow* baseline = table.Baseline();
  if (baseline == nullptr) return;
  for (ReportRow& row : table.rows) {
    row.cost = FlagCosts(*baseline, row);
    SummariseTuning(table, *baseline, row);
    AddSideMetrics(table.task, *baseline, row);
    NoteCauses(table, *baseline, row);
  }
  AddAdditivity(*baseline, table);
  NoteTrainingLength(*baseline, table);
}

}  // namespace ablate
