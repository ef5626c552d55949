#include "results/analysis/training_length.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "absl/strings/str_format.h"
#include "results/stats/descriptive.h"

namespace ablate {
namespace {

constexpr double kUsualTokensPerParameter = 20;  // Hoffmann et al. 2022
constexpr double kShortTokensPerParameter = 5;
constexpr double kMinNotedPasses = 1.5;
constexpr double kClosingShare = 0.75;  // of the gap halfway through, which a closing gap is under

void NoteTokens(const ReportRow& baseline, ReportTable& table) {
  const double tokens = baseline.tokens_per_step * static_cast<double>(baseline.steps);
  if (!table.task.training_tokens || tokens == 0) return;
  const double passes = tokens / static_cast<double>(*table.task.training_tokens);
  if (passes >= kMinNotedPasses) {
    table.notes.push_back(Note::Inform(
        "repeated_text",
        absl::StrFormat("a run reads its text about %.1f times, which rewards memorising",
                        passes)));
  }
  const double per_parameter = tokens / static_cast<double>(baseline.parameters);
  if (per_parameter < kShortTokensPerParameter) {
    table.notes.push_back(Note::Inform(
        "short_training", absl::StrFormat("%.2g tokens a parameter is far short of the usual %g, "
                                          "and favours what learns fast; see "
                                          "`training.tokens_per_parameter`",
                                          per_parameter, kUsualTokensPerParameter)));
  }
}

// At the measured point nearest to `share` of its steps, if one is near.
std::optional<double> LossAt(const RunResult& run, double share) {
  constexpr double kNear = 0.15;
  if (run.curve.empty()) return std::nullopt;
  const auto distance = [&](const CurvePoint& point) {
    const double done =
        static_cast<double>(point.step) / static_cast<double>(run.curve.back().step);
    return std::isfinite(point.validation_loss + done) ? std::abs(done - share) : HUGE_VAL;
  };
  const CurvePoint nearest = std::ranges::min(run.curve, {}, distance);
  return distance(nearest) <= kNear ? std::optional(nearest.validation_loss) : std::nullopt;
}

bool GapIsClosing(const ReportRow& baseline, const ReportRow& row) {
  std::vector<double> halfway;
  std::vector<double> last;
  for (const RunResult& run : row.runs) {
    const RunResult* const base = baseline.RunOfSeed(run.seed);
    if (base == nullptr) continue;
    for (const auto& [share, gaps] : {std::pair(0.5, &halfway), {1, &last}}) {
      const std::optional<double> ours = LossAt(run, share);
      const std::optional<double> theirs = LossAt(*base, share);
      if (!ours || !theirs) return false;
      gaps->push_back(*ours - *theirs);
    }
  }
  if (last.size() < 2) return false;
  const double remaining = MeanOf(last) / MeanOf(halfway);
  if (!(remaining > 0 && remaining < kClosingShare)) return false;
  for (size_t i = 0; i < last.size(); ++i) halfway[i] -= last[i];
  return EstimateMean(halfway).PTwoSided() < kAlpha;
}

}  // namespace

void NoteTrainingLength(const ReportRow& baseline, ReportTable& table) {
  NoteTokens(baseline, table);
  for (ReportRow& row : table.rows) {
    if (!row.judgement || !row.mean || !baseline.mean || row.overfit) continue;
    const Verdict verdict = row.judgement->verdict;
    if ((verdict == Verdict::kBetter || verdict == Verdict::kWorse) &&
        GapIsClosing(baseline, row)) {
      row.notes.push_back(Note::Inform(
          "closing_gap",
          "its gap to the baseline was still closing as training ended, so it may not last"));
    }
  }
}

}  // namespace ablate
