#ifndef RESULTS_ANALYSIS_TABLE_JUDGE_H_
#define RESULTS_ANALYSIS_TABLE_JUDGE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "results/stats/design.h"
#include "results/stats/verdict.h"
#include "results/store/plan.h"

namespace ablate {

// A row's test scores by seed. A diverged run has the worst that there is.
using SeedScores = std::map<int64_t, double>;
using TableScores = std::map<std::string, SeedScores>;  // by variant

// By row and lender: a row's scores at the setting that another chose. Where two rows that are
// compared chose different settings there is an entry, even if it is empty.
using Loan = std::pair<std::string, std::string>;
using BorrowedScores = std::map<Loan, SeedScores>;

double WorstScore(bool higher_is_better);

// The values that a metric can take if it is a share, which `scores` show to be of 1 or of 100.
std::optional<ConfidenceInterval> RangeOfMetric(std::string_view metric,
                                                std::span<const double> scores);

struct WeightedScores {
  const SeedScores* scores;
  double weight;
};

// The terms with positive weights against the others, on the seeds that they all have.
Comparison Compare(std::span<const WeightedScores> terms);

// The verdicts of one table: of its variants against the baseline and, as a second family, of its
// design's effects. The search asks it which rows need more seeds and the report prints it, so
// the two cannot disagree.
class TableJudge {
 public:
  // `variants` leaves out the baseline, and rows that are not trained.
  TableJudge(const PlanTask& task, const std::vector<int64_t>& rounds, const StudyDesign& design,
             std::string baseline, std::span<const std::string> variants, int64_t tables = 1);

  // As Comparison::attempt.
  void SetAttempt(const std::string& variant, int64_t attempt) { attempts_[variant] = attempt; }

  // The borrowed scores that a look at `seeds` needs. Tuning has its luck, so a comparison that
  // would find a difference is made again with all its rows at the setting of the best of them.
  std::set<Loan> Wanted(const TableScores& scores, const BorrowedScores& borrowed, int64_t seeds);

  // Whether the variant will need more than `seeds`, whatever the other rows score.
  bool StaysOpen(const std::string& variant, const TableScores& scores, int64_t seeds);

  // As Family::Look. A comparison that lacks such scores is left as it was.
  void Look(const TableScores& scores, const BorrowedScores& borrowed, int64_t seeds);
  void LookAtAll(const TableScores& scores, const BorrowedScores& borrowed = {});

  struct Comparisons {
    std::vector<Contrast> contrasts;
    Family family{0};
  };
  const Comparisons& variants() const { return variants_; }
  const Comparisons& effects() const { return effects_; }

  // Its margin is known after the first look.
  const VerdictRule& rule() const { return rule_; }
  // For contrasts of more than two rows.
  static VerdictRule ForSums(VerdictRule rule);

  // The rows that take part in a comparison which was judged on `seeds` and is still open, or
  // is a win that does not yet survive the study's number of tables.
  std::set<std::string> OpenRows(int64_t seeds) const;

 private:
  double DefaultMargin(const TableScores& scores) const;
  void FitRule(const TableScores& scores);
  std::vector<Comparison> Members(const Comparisons& all, const TableScores& scores,
                                  const BorrowedScores& borrowed, int64_t seeds,
                                  std::set<Loan>& wanted) const;
  VerdictRule RuleFor(const Comparisons& all) const {
    return &all == &effects_ ? ForSums(rule_) : rule_;
  }

  const PlanTask& task_;
  std::string baseline_;
  VerdictRule rule_;
  std::map<std::string, int64_t> attempts_;
  Comparisons variants_;
  Comparisons effects_;
};

// A score is at the floor unless it beats the task's floor by more than so many margins.
inline constexpr double kFloorMargins = 2;

// For one of our metrics near `score`: one point of a score, or 1% of a loss.
double UsualMargin(const PlanTask& task, double score);

}  // namespace ablate

#endif  // RESULTS_ANALYSIS_TABLE_JUDGE_H_
