#include "harness/search/doubts.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "results/stats/descriptive.h"

namespace ablate {
namespace {

// No seed moves a score so little. A GPU's rounding does.
constexpr double kIdleSpread = 2e-4;     // of the score
constexpr double kIdleShare = 1.0 / 30;  // of the difference
constexpr double kSameScore = 0.1;       // of the spread over seeds
constexpr double kShareOfLead = 0.25;

Note Unsettled() {
  return Note::Withhold("repeat_missing",
                        "a run must be repeated before it has a verdict; the same command does so");
}

std::optional<Note> DoubtSeeds(const RowScores& variant, const RowScores& baseline,
                               const Comparison& scores, Repeat repeat) {
  const double gap = std::abs(MeanOf(scores.Differences()));
  const auto is_idle = [&](const std::vector<double>& values) {
    return SampleSd(values) < std::min(kIdleSpread * std::abs(MeanOf(values)), kIdleShare * gap);
  };
  for (const auto& [side, values] :
       {std::pair(&baseline, &scores.baseline), std::pair(&variant, &scores.variant)}) {
    const double sd = SampleSd(*values);
    const double other = SampleSd(values == &scores.baseline ? scores.variant : scores.baseline);
    // One side with a seed of its own has kept one draw of the luck that the other shows.
    if (sd < kIdleShare * kIdleShare * other && gap < 6 * other &&
        !side->row.task->info.solved_at &&
        side->row.first().config->ref.text !=
            (side == &variant ? baseline : variant).row.first().config->ref.text)
      return Note::Withhold("unseeded", absl::StrCat(side->row.variant->name,
                                                     " has one score whatever its seed, so there "
                                                     "is no verdict; make its code use the seed"));
  }
  if (!is_idle(scores.variant) || !is_idle(scores.baseline) || SampleSd(scores.baseline) == 0)
    return std::nullopt;
  const auto [seed, score] = *baseline.scores.begin();
  const std::optional<Outcome> again = repeat(baseline.row, seed);
  if (!again || again->status != RunStatus::kOk) return Unsettled();
  if (again->score == score) return std::nullopt;
  return Note::Withhold("unseeded",
                        "a new seed moves its score no more than a rerun does, so there is no "
                        "verdict. If the trainer ignores its seed, make it use it");
}

// Luck on the data belongs to one setting. A real gain shows at the winner's next best too, or at
// the other settings that both tried.
bool ShowsElsewhere(const RowScores& winner, const RowScores& loser, double lead) {
  const double sign = winner.row.task->info.higher_is_better ? 1 : -1;
  const double to_beat = loser.tuning.contains(loser.chosen) ? loser.tuning.at(loser.chosen)
                                                             : loser.scores.begin()->second;
  std::vector<double> gains;
  for (const auto& [candidate, score] : winner.tuning) {
    if (candidate == winner.chosen) continue;
    if (sign * (score - to_beat) > kShareOfLead * lead) return true;
    for (const auto& [other, other_score] : loser.tuning) {
      if (other->config->tuned == candidate->config->tuned)
        gains.push_back(sign * (score - other_score));
    }
  }
  return !gains.empty() && MedianOf(gains) > kShareOfLead * lead;
}

std::optional<Note> DoubtSplit(const RowScores& variant, const RowScores& baseline,
                               const Comparison& scores, Repeat repeat) {
  const TEstimate difference = EstimateMean(scores.Differences());
  const bool wins = (difference.value > 0) == variant.row.task->info.higher_is_better;
  const RowScores& winner = wins ? variant : baseline;
  if (winner.row.split_use == SplitUse::kSure || !winner.tuning.contains(winner.chosen) ||
      difference.PTwoSided() >= kAlpha ||
      ShowsElsewhere(winner, wins ? baseline : variant, std::abs(difference.value)))
    return std::nullopt;
  if (winner.row.split_use == SplitUse::kPossible) {
    const std::optional<Outcome> on_test = repeat(winner.row, TuningSeed(0));
    if (!on_test || on_test->status != RunStatus::kOk) return Unsettled();
    const double spread = SampleSd(wins ? scores.variant : scores.baseline);
    if (std::abs(on_test->score - winner.tuning.at(winner.chosen)) > kSameScore * spread)
      return std::nullopt;
  }
  return Note::Withhold(
      kTunedOnTest,
      "the difference rests on one setting that was chosen on the test data, so there is no "
      "verdict; make the trainer score other data when ABLATE_SPLIT is validation");
}

}  // namespace

std::optional<Note> DoubtAbout(const RowScores& variant, const RowScores& baseline, Repeat repeat) {
  const Comparison scores =
      Compare(std::array<WeightedScores, 2>{{{&variant.scores, 1}, {&baseline.scores, -1}}});
  if (scores.variant.size() < 2 || !std::isfinite(MeanOf(scores.Differences())))
    return std::nullopt;
  if (scores.variant == scores.baseline && SampleSd(scores.baseline) > 0 &&
      !variant.row.task->Stored().all_or_nothing) {
    return Note::Withhold("unheeded",
                          "it has the baseline's very score on every seed, so its change has no "
                          "effect or does not reach the trainer, and there is no verdict");
  }
  if (std::optional<Note> doubt = DoubtSeeds(variant, baseline, scores, repeat)) return doubt;
  return DoubtSplit(variant, baseline, scores, repeat);
}

}  // namespace ablate
