#include "results/analysis/worth.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "results/analysis/costs.h"
#include "results/stats/scaling_curve.h"

namespace ablate {
namespace {

using Tables = std::vector<ReportTable*>;

constexpr size_t kMinTables = 3;
constexpr double kMaxIntervalRatio = 10;  // of its ends, beyond which it says nothing
constexpr double kEarlyShare = 0.125;     // of a run, which follows no power law yet
constexpr size_t kMaxCurvePoints = 16;

// A row's runs in one unit of compute; empty if that is unknown.
using Measure = std::function<SpendingBySeed(const ReportTable&, const ReportRow&)>;

double TimeOfSteps(const ReportRow& row) {
  return row.step_ms.value_or(0) * static_cast<double>(row.steps);
}

Measure FinalScores(double (*compute_of)(const ReportRow&, const RunResult&)) {
  return [compute_of](const ReportTable& table, const ReportRow& row) {
    SpendingBySeed runs;
    for (const RunResult& run : row.runs) {
      const double compute = compute_of(row, run);
      if (!run.score || !(compute > 0)) return SpendingBySeed();
      runs[run.seed] = {compute, -table.Gain(*run.score)};
    }
    return runs;
  };
}

// The user's own trainer may report `flops` beside its score.
double Flops(const ReportRow& row, const RunResult& run) {
  const auto reported = run.scores.metrics.find("flops");
  return reported != run.scores.metrics.end() ? reported->second
                                              : row.flops_per_step * static_cast<double>(row.steps);
}

double Time(const ReportRow& row, const RunResult& run) {
  return row.steps > 0 ? TimeOfSteps(row) : run.seconds;
}

// The noise of timed steps is not that of the seeds, so the jackknife misses it.
double TimingError(const ReportRow& row, const ReportRow& baseline) {
  if (!row.step_ms || !baseline.step_ms) return 0;
  return std::hypot(LogStepTime(row).standard_error, LogStepTime(baseline).standard_error);
}

absl::StatusOr<Worth> WorthOf(const absl::StatusOr<ScalingCurve>& curve, size_t beside,
                              const SpendingBySeed& variant, double other_error = 0) {
  ABSL_RETURN_IF_ERROR(curve.status());
  ABSL_ASSIGN_OR_RETURN(TEstimate log_worth, curve->LogWorth(beside, variant));
  log_worth.standard_error = std::hypot(log_worth.standard_error, other_error);
  const auto [low, high] = log_worth.Interval95();
  if (!(high - low <= std::log(kMaxIntervalRatio))) {
    return absl::FailedPreconditionError("its seeds are too few or too noisy for a figure");
  }
  return Worth{std::exp(log_worth.value), {std::exp(low), std::exp(high)}};
}

void Keep(const absl::StatusOr<Worth>& worth, ReportRow& row) {
  if (worth.ok()) {
    row.worth = *worth;
  } else {
    row.why_no_worth = worth.status().message();
  }
}

std::vector<ReportRow*> Judged(ReportTable& table) {
  std::vector<ReportRow*> rows;
  for (ReportRow& row : table.rows) {
    if (!row.is_baseline && row.mean && row.judgement) rows.push_back(&row);
  }
  return rows;
}

bool HasBaselineScore(const ReportTable* table) {
  return table->Baseline() != nullptr && table->Baseline()->mean && !table->Baseline()->at_floor;
}

// Calls keep(row, its worth) for each variant of `tables`, through which the curve runs.
void ReadCurveThrough(Tables tables, const Measure& measure, bool is_time,
                      const std::function<void(ReportRow&, absl::StatusOr<Worth>)>& keep) {
  const auto baseline = [&](const ReportTable* table) {
    return measure(*table, *table->Baseline());
  };
  std::erase_if(tables, [&](const ReportTable* table) { return baseline(table).empty(); });
  std::ranges::sort(tables, {}, [&](const ReportTable* table) {
    return baseline(table).begin()->second.compute;
  });
  std::vector<SpendingBySeed> points(tables.size());
  std::ranges::transform(tables, points.begin(), baseline);
  const absl::StatusOr<ScalingCurve> curve = ScalingCurve::Fit(std::move(points));
  for (size_t i = 0; i < tables.size(); ++i) {
    for (ReportRow* row : Judged(*tables[i])) {
      const double error = is_time ? TimingError(*row, *tables[i]->Baseline()) : 0;
      keep(*row, WorthOf(curve, i, measure(*tables[i], *row), error));
    }
  }
}

void AddAcross(const Tables& tables, std::string_view what) {
  const Measure flops = FinalScores(Flops);
  const bool counts_flops = !flops(*tables.front(), *tables.front()->Baseline()).empty();
  for (ReportTable* table : tables) {
    table->worth_unit = counts_flops ? "FLOPs" : "seconds";
    table->worth_curve = what;
  }
  ReadCurveThrough(tables, counts_flops ? flops : FinalScores(Time), !counts_flops,
                   [](ReportRow& row, const absl::StatusOr<Worth>& worth) { Keep(worth, row); });
  ReadCurveThrough(tables, FinalScores(Time), true,
                   [](ReportRow& row, const absl::StatusOr<Worth>& worth) {
                     if (worth.ok()) row.worth_in_time = *worth;
                   });
}

// Each seed's measurements, by step.
std::map<int64_t, SpendingBySeed> CurvePoints(const ReportTable& table, const ReportRow& row) {
  const double step_cost = table.task.trainer.knows_costs ? row.flops_per_step : 1;
  const double sign = table.task.CurveSign();
  std::map<int64_t, SpendingBySeed> points;
  for (const RunResult& run : row.runs) {
    for (const CurvePoint& point : run.curve) {
      if (point.step <= 0 || !std::isfinite(point.validation_loss)) continue;
      points[point.step][run.seed] = {step_cost * static_cast<double>(point.step),
                                      sign * point.validation_loss};
    }
  }
  std::erase_if(points, [&](const auto& point) { return point.second.size() < row.runs.size(); });
  return points;
}

// Evenly spaced, and ending with the last.
std::vector<SpendingBySeed> LatePoints(const std::map<int64_t, SpendingBySeed>& all) {
  std::vector<SpendingBySeed> points;
  const size_t stride = all.size() / kMaxCurvePoints + 1;
  for (size_t remaining = all.size(); const auto& [step, point] : all) {
    const bool is_late = static_cast<double>(step) >= kEarlyShare * all.rbegin()->first;
    if (--remaining % stride == 0 && is_late) points.push_back(point);
  }
  return points;
}

// The same runs, with the time that each took in place of its compute.
SpendingBySeed InTime(SpendingBySeed point, const ReportRow& row, double share) {
  for (const RunResult& run : row.runs) {
    if (!(Time(row, run) > 0)) return {};
    point[run.seed].compute = share * Time(row, run);
  }
  return point;
}

void AddAlongRuns(ReportTable& table) {
  const ReportRow& baseline = *table.Baseline();
  const std::vector<SpendingBySeed> points = LatePoints(CurvePoints(table, baseline));
  std::vector<SpendingBySeed> timed;
  timed.reserve(points.size());
  for (const SpendingBySeed& point : points) {
    const double share = point.begin()->second.compute / points.back().begin()->second.compute;
    timed.push_back(InTime(point, baseline, share));
  }
  const absl::StatusOr<ScalingCurve> curve = ScalingCurve::Fit(points);
  const absl::StatusOr<ScalingCurve> in_time = ScalingCurve::Fit(timed);
  if (curve.ok()) {
    table.worth_unit = table.task.trainer.knows_costs ? "FLOPs" : "steps";
    table.worth_curve = "own runs";
  }
  for (ReportRow* row : Judged(table)) {
    const std::map<int64_t, SpendingBySeed> own = CurvePoints(table, *row);
    const SpendingBySeed last = own.empty() ? SpendingBySeed() : own.rbegin()->second;
    Keep(WorthOf(curve, points.size() - 1, last), *row);
    if (!row->worth) continue;
    const absl::StatusOr<Worth> worth =
        WorthOf(in_time, points.size() - 1, InTime(last, *row, 1), TimingError(*row, baseline));
    if (worth.ok()) row->worth_in_time = *worth;
  }
}

// 0 if unknown.
double FlopsPerToken(const ReportRow& row) {
  return row.tokens_per_step > 0 ? row.flops_per_step / row.tokens_per_step : 0;
}

// Takes a variant's own cost, such as its optimizer's, out of its worth in FLOPs.
void AddWorthInTokens(ReportTable& table) {
  for (ReportRow& row : table.rows) {
    if (!row.worth || table.worth_unit != "FLOPs") continue;
    const double own = FlopsPerToken(row);
    const double baseline = FlopsPerToken(*table.Baseline());
    if (own == 0 || baseline == 0) continue;
    const double cost = own / baseline;
    const auto& [value, interval] = *row.worth;
    row.worth_in_tokens = {value * cost, {interval.low * cost, interval.high * cost}};
  }
}

// Why the baseline's own runs make no curve; empty if they may.
std::string_view ObjectionToOwnRuns(const ReportTable& table) {
  if (!HasBaselineScore(&table)) return "the baseline has no score above the floor";
  if (!table.task.trainer.knows_schedule) return "";
  if (table.task.metric != "loss") return "a curve of this metric needs three `sizes`";
  if (table.Baseline()->configuration["training"]["schedule"] == "constant") return "";
  return "under a decaying rate the middle of a run is no shorter run; list three `sizes`, or vary "
         "training.steps";
}

}  // namespace

void AddWorth(Report& report) {
  std::map<std::string, Tables> by_task;
  std::map<std::string, Tables> by_series;
  for (ReportTable& table : report.tables) {
    by_task[table.task.name].push_back(&table);
    const std::string& key = table.task.series.key;
    if (key == "training.steps" || key == "training.tokens_per_parameter") {
      by_series[table.AtThisSize(table.task.series.name)].push_back(&table);
    }
  }
  std::map<const ReportTable*, std::string_view> planned_curve;
  for (const auto& [what, groups] : {std::pair("sizes", &by_task), {"lengths", &by_series}}) {
    for (auto& [name, tables] : *groups) {
      if (tables.size() < kMinTables) continue;
      for (const ReportTable* table : tables) planned_curve.emplace(table, what);
      std::erase_if(tables, std::not_fn(HasBaselineScore));
      const bool is_new =
          std::ranges::all_of(tables, &std::string::empty, &ReportTable::worth_unit);
      if (is_new && tables.size() >= kMinTables) AddAcross(tables, what);
    }
  }
  for (ReportTable& table : report.tables) {
    if (!table.worth_unit.empty()) continue;
    std::string why(ObjectionToOwnRuns(table));
    if (why.empty()) {
      AddAlongRuns(table);
      continue;
    }
    table.worth_curve = planned_curve[&table];
    if (!table.worth_curve.empty() && HasBaselineScore(&table)) {
      why = "the baseline has a score above the floor at under three " + table.worth_curve;
    }
    for (ReportRow* row : Judged(table)) row->why_no_worth = why;
  }
  for (ReportTable& table : report.tables) AddWorthInTokens(table);
}

}  // namespace ablate
