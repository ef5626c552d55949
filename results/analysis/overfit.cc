#include "results/analysis/overfit.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "absl/strings/str_format.h"
#include "results/stats/descriptive.h"

namespace ablate {
namespace {

constexpr double kShareOfBest = 0.03;
constexpr double kShareOfProgress = 0.01;  // so that wobbles of a loss near zero do not count
constexpr double kTimesTheNoise = 5;

// One run's curve, with its sign set so that less is better.
struct Descent {
  double first = 0;
  double best = 0;
  double last = 0;
  int64_t best_step = 0;
  double noise = 0;  // the median of the falls after the best; a steady rise has none

  bool Rises() const { return last - best > kTimesTheNoise * noise; }
};

std::optional<Descent> DescentOf(const RunResult& run, double sign) {
  std::vector<CurvePoint> curve = run.curve;
  std::erase_if(curve,
                [](const CurvePoint& point) { return !std::isfinite(point.validation_loss); });
  if (curve.size() < 2 || run.scored_at_best) return std::nullopt;
  for (CurvePoint& point : curve) point.validation_loss *= sign;
  // Untrained weights are never scored.
  const auto best = std::ranges::min_element(curve.begin() + (curve.front().step == 0 ? 1 : 0),
                                             curve.end(), {}, &CurvePoint::validation_loss);
  std::vector<double> falls;
  for (auto point = best; point + 1 != curve.end(); ++point) {
    const double fall = point[0].validation_loss - point[1].validation_loss;
    if (fall > 0) falls.push_back(fall);
  }
  return Descent{curve.front().validation_loss, best->validation_loss, curve.back().validation_loss,
                 best->step, falls.empty() ? 0 : MedianOf(falls)};
}

std::string NoteOn(const PlanTask& task, const Overfit& overfit) {
  if (task.trainer.curve_is_loss) {
    return absl::StrFormat(
        "its validation loss ends at %.3g, well above its minimum of %.3g at step %d, and the last "
        "step is scored; `training.score_at: best` scores the best one",
        overfit.last, overfit.best, overfit.step);
  }
  return absl::StrFormat(
      "its %s ends at %.3g, well %s of %.3g at step %d, and the last value is the score; have the "
      "trainer stop at its best validation step, as `training.score_at: best` does for ours",
      task.metric, overfit.last, task.higher_is_better ? "below its maximum" : "above its minimum",
      overfit.best, overfit.step);
}

}  // namespace

std::optional<Note> ObjectToOverfit(const ReportTable& table, const ReportRow& row) {
  const ReportRow& baseline = *table.Baseline();
  if ((!row.overfit && !baseline.overfit) || row.configuration["training"]["score_at"] == "last")
    return std::nullopt;
  std::vector<double> at_last;
  std::vector<double> changes;  // of the difference, had the best steps been scored
  for (const RunResult& run : row.runs) {
    const RunResult* const base = baseline.RunOfSeed(run.seed);
    if (base == nullptr) continue;
    const std::optional<Descent> ours = DescentOf(run, table.task.CurveSign());
    const std::optional<Descent> theirs = DescentOf(*base, table.task.CurveSign());
    if (!ours || !theirs) continue;
    at_last.push_back(ours->last - theirs->last);
    changes.push_back(ours->best - theirs->best - at_last.back());
  }
  if (changes.empty()) return std::nullopt;
  const double last = MeanOf(at_last);
  const double change = MeanOf(changes);
  const bool widens = std::abs(last) > table.rule.margin && change * last > 0;
  if (widens || std::abs(change) <= std::max(table.rule.margin, std::abs(last) / 2))
    return std::nullopt;
  return Note::Withhold(
      "overfit_decides",
      "overfitting decides how it compares with the baseline, so there is no verdict");
}

void FlagOverfit(const ReportTable& table, ReportRow& row) {
  if (!row.mean) return;
  const double sign = table.task.CurveSign();
  std::vector<double> firsts, bests, lasts, rises;  // NOLINT(readability-isolate-declaration)
  std::vector<int64_t> steps;
  for (const RunResult& run : row.runs) {
    const std::optional<Descent> descent = DescentOf(run, sign);
    if (!descent) continue;
    firsts.push_back(descent->first);
    bests.push_back(descent->best);
    lasts.push_back(descent->last);
    rises.push_back(descent->Rises() ? descent->last - descent->best : 0);
    if (descent->Rises()) steps.push_back(descent->best_step);
  }
  if (steps.empty()) return;
  const double best = MeanOf(bests);
  if (MeanOf(rises) <=
      std::max(kShareOfBest * std::abs(best), kShareOfProgress * (MeanOf(firsts) - best))) {
    return;
  }
  std::ranges::sort(steps);
  row.overfit = {steps[(steps.size() - 1) / 2], sign * best, sign * MeanOf(lasts)};
  row.notes.push_back(Note::Warn("overfit", NoteOn(table.task, *row.overfit)));
}

}  // namespace ablate
