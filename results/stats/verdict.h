#ifndef RESULTS_STATS_VERDICT_H_
#define RESULTS_STATS_VERDICT_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "results/stats/inference.h"

// docs/method.md gives the rules, and why they keep their promise.
namespace ablate {

enum class Verdict : uint8_t { kBetter, kWorse, kEquivalent, kInconclusive };

std::string_view VerdictName(Verdict verdict);

// What the scores allowed. Only kTTest and kIdentical give an interval.
enum class Evidence : uint8_t {
  kNone,       // no seeds yet
  kOneSeed,    // a difference, but nothing to measure its noise with
  kTTest,      // the paired t-test
  kIdentical,  // zero on every seed
  kConstant,   // the same non-zero difference on every seed: an exact test
  kDiverged,   // a run diverged and counts as the worst score: the sign test

  kUnseeded,  // each side has one score whatever the seed, so its seeds are one run repeated
};

inline constexpr int64_t kMaxSeedsNeeded = 1000;

// Scores that are paired by seed. A diverged run has an infinitely bad one.
struct Comparison {
  std::vector<double> variant;
  std::vector<double> baseline;

  // If the sides were tuned to different settings: one element, the same sides at one setting. A
  // difference counts only if it shows there too.
  std::vector<Comparison> control;
  int64_t attempt = 1;  // how many choices of seeds it has been judged on, with this one

  std::vector<double> Differences() const;
  Comparison First(int64_t seeds) const;
};

struct Judgement {
  Verdict verdict = Verdict::kInconclusive;
  Evidence evidence = Evidence::kNone;
  int64_t seeds = 0;
  std::optional<double> delta;
  std::optional<double> sd;  // of the paired differences

  // The verdict can be read off `interval`, whose level is corrected as the verdict's test is.
  std::optional<ConfidenceInterval> interval;
  std::optional<double> confidence;
  std::optional<ConfidenceInterval> unadjusted_interval;  // the t-test's own, at 95%

  std::optional<double> p;  // against "no difference"
  std::optional<double> p_adjusted;
  std::optional<double> p_equivalent;  // against "outside the margin", adjusted
  bool stretched = false;              // to zero: the t-test alone would have found a difference
  bool controlled = false;             // whether a control was tested too
  bool from_control = false;           // whether the figures are the control's, as the weaker
  bool decisive = false;               // whether a difference survives the number of tables too

  // Whether more seeds could give it a verdict that it lacks.
  bool open() const { return verdict == Verdict::kInconclusive && evidence != Evidence::kUnseeded; }
};

struct VerdictRule {
  bool higher_is_better = false;
  double margin = 0;            // differences smaller than this do not matter
  std::vector<int64_t> rounds;  // the seeds at each look; empty for one look at them all

  int64_t tables = 1;           // in the study
  bool all_or_nothing = false;  // a difference must pass the rank-sum test too
  std::optional<double> solved_at;
  std::optional<double> max_difference;  // if the scores are bounded
  bool distrusts_seeds = false;          // the trainer may have ignored them
};

// The seeds at each look, up to `max_seeds`: 3, 4, 5, 6, 8, 10, 14, 20, 28, 40 and so on.
std::vector<int64_t> RoundsUpTo(int64_t max_seeds);

// Comparisons whose verdicts are corrected together, over all the looks that the rule allows. A
// member with no scores yet still counts.
class Family {
 public:
  explicit Family(size_t members)
      : judgements_(members), different_(members), equivalent_(members) {}

  // Judges each member that has at least `seeds` on its first so many, or with 0 on all. The others
  // keep their judgement. Call it once for each round, in order.
  void Look(std::span<const Comparison> members, const VerdictRule& rule, int64_t seeds);

  const std::vector<Judgement>& judgements() const { return judgements_; }

 private:
  std::vector<Judgement> judgements_;
  std::vector<bool> different_;  // whether any look has rejected "no difference"
  std::vector<bool> equivalent_;
};

// Whether a look at all of `scores` could call them different, in a family of `members`.
bool MayDiffer(const Comparison& scores, const VerdictRule& rule, int64_t members);

// Whether a look at all of `scores` will leave them open, whatever the rest of their family shows.
bool StaysOpen(const Comparison& scores, const VerdictRule& rule);

// Takes every look at once.
std::vector<Judgement> JudgeFamily(std::span<const Comparison> members, const VerdictRule& rule);

// The seeds that give an 80% chance of any verdict but "inconclusive", among `tests` that share the
// error rate, if `delta` and `sd` are the truth. At most kMaxSeedsNeeded + 1.
int64_t SeedsNeeded(double delta, double sd, double margin, int64_t tests);

// The same for an inconclusive member of a family, if its scores allow a guess.
std::optional<int64_t> SeedsToSettle(const Judgement& seen, const VerdictRule& rule,
                                     int64_t members);

}  // namespace ablate

#endif  // RESULTS_STATS_VERDICT_H_
