#ifndef RESULTS_STATS_VERDICT_H_
#define RESULTS_STATS_VERDICT_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "results/stats/inference.h"

namespace ablate {

enum class Verdict : uint8_t { kBetter, kWorse, kEquivalent, kInconclusive };

std::string_view VerdictName(Verdict verdict);

// What the differences allowed. Only kTTest and kIdentical give an interval.
enum class Evidence : uint8_t {
  kNone,       // no seeds yet
  kOneSeed,    // a difference, but nothing to measure its noise with
  kTTest,      // the paired t-test
  kIdentical,  // zero on every seed
  kConstant,   // the same non-zero difference on every seed: the sign test
  kDiverged,   // a run diverged and counts as the worst score: the sign test
};

inline constexpr int64_t kMostSeedsWorthNaming = 1000;

struct Judgement {
  Verdict verdict = Verdict::kInconclusive;
  Evidence evidence = Evidence::kNone;
  int64_t seeds = 0;
  std::optional<double> delta;
  std::optional<double> sd;                    // of the paired differences
  std::optional<ConfidenceInterval> interval;  // 95%, for this row alone
  std::optional<double> p;
  std::optional<double> p_adjusted;
};

struct VerdictRule {
  bool higher_is_better = false;
  double margin = 0;  // differences smaller than this do not matter
};

// Judges each member of a family from its differences, variant minus baseline, one for each seed.
// Where one run diverged the difference is infinite, and where both did it is NaN. A member with
// no differences yet still counts toward the correction. docs/method.md gives the rules.
std::vector<Judgement> JudgeFamily(std::span<const std::vector<double>> differences,
                                   const VerdictRule& rule);

// The seeds that give an 80% chance of any verdict but "inconclusive", in a family of
// `family_size`, if `delta` and `sd` are the truth. At most kMostSeedsWorthNaming + 1.
int64_t SeedsNeeded(double delta, double sd, double margin, int64_t family_size);

}  // namespace ablate

#endif  // RESULTS_STATS_VERDICT_H_
