#include "results/stats/verdict.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "absl/functional/function_ref.h"
#include "results/stats/descriptive.h"

namespace ablate {
namespace {

constexpr double kPower = 0.8;
// A spread this far below the difference is rounding, as between 0.9 - 0.8 and 0.8 - 0.7.
constexpr double kRounding = 1e-9;

// What all attempts after the first may add to its error rate.
constexpr double kLaterAlpha = 0.03;

// By how much the p-values of an attempt are multiplied. The shares 1/(k(k-1)) add up to one.
double Penalty(int64_t attempt) {
  return attempt == 1 ? 1 : kAlpha / kLaterAlpha * static_cast<double>(attempt * (attempt - 1));
}

// One member at one look, before the correction.
struct Test {
  size_t member = 0;
  Judgement judgement;
  TEstimate estimate;  // if it has an interval
  double p_equivalent = 1;
  bool positive = false;
  double penalty = 1;
};

bool IsConstant(std::span<const double> scores) {
  return std::ranges::count(scores, scores.front()) == std::ssize(scores);
}

bool Solves(double score, const VerdictRule& rule) {
  return rule.solved_at &&
         (rule.higher_is_better ? score >= *rule.solved_at : score <= *rule.solved_at);
}

double SignsP(std::span<const double> differences, Test& test) {
  const int64_t positive = std::ranges::count_if(differences, [](double d) { return d > 0; });
  const int64_t negative = std::ranges::count_if(differences, [](double d) { return d < 0; });
  test.positive = positive > negative;
  return SignTest(positive, negative);
}

// Leaving the pairing out makes the test cautious, and yet it needs about half the seeds of the
// sign test.
double RanksP(const Comparison& scores) { return RankSumTest(scores.variant, scores.baseline); }

Evidence Weigh(const Comparison& scores, std::span<const double> differences,
               const VerdictRule& rule) {
  if (differences.empty()) return Evidence::kNone;
  const double delta = MeanOf(differences);
  if (!std::isfinite(delta)) return Evidence::kDiverged;
  if (differences.size() == 1) return Evidence::kOneSeed;
  const auto solves = [&](double score) { return Solves(score, rule); };
  const bool solved =
      std::ranges::all_of(scores.variant, solves) && std::ranges::all_of(scores.baseline, solves);
  if (rule.distrusts_seeds && !solved && IsConstant(scores.variant) &&
      IsConstant(scores.baseline)) {
    return Evidence::kUnseeded;
  }
  if (SampleSd(differences) > kRounding * std::abs(delta)) return Evidence::kTTest;
  return delta == 0 ? Evidence::kIdentical : Evidence::kConstant;
}

Test TestSides(const Comparison& scores, const VerdictRule& rule) {
  const std::vector<double> differences = scores.Differences();
  Test test = {.judgement = {.evidence = Weigh(scores, differences, rule),
                             .seeds = std::ssize(differences)}};
  Judgement& judgement = test.judgement;
  if (judgement.evidence == Evidence::kNone) return test;
  if (judgement.evidence == Evidence::kDiverged) {
    judgement.p = SignsP(differences, test);
    return test;
  }
  judgement.delta = MeanOf(differences);
  test.positive = judgement.delta > 0;
  if (differences.size() > 1) judgement.sd = SampleSd(differences);
  if (judgement.evidence == Evidence::kConstant) {
    judgement.p = rule.all_or_nothing ? RanksP(scores) : SignsP(differences, test);
    if (std::abs(*judgement.delta) < rule.margin) test.p_equivalent = 0;
  }
  if (judgement.evidence != Evidence::kTTest && judgement.evidence != Evidence::kIdentical)
    return test;

  test.estimate = EstimateMean(differences);
  judgement.unadjusted_interval = test.estimate.Interval95();
  judgement.p = test.estimate.PTwoSided();
  if (rule.all_or_nothing && judgement.p < kAlpha)
    judgement.p = std::max(*judgement.p, RanksP(scores));
  // Two one-sided tests, doubled so that passing puts the whole interval inside the margin.
  const double p_outside =
      std::max(test.estimate.PAbove(-rule.margin), test.estimate.PBelow(rule.margin));
  test.p_equivalent = judgement.evidence == Evidence::kIdentical ? 0 : std::min(1.0, 2 * p_outside);
  return test;
}

// Both it and its control must reject, which needs no correction (an intersection-union test).
Test TestMember(const Comparison& scores, const VerdictRule& rule) {
  Test test = TestSides(scores, rule);
  if (!scores.control.empty()) {
    const Test control = TestSides(scores.control.front(), rule);
    const bool agrees = control.positive == test.positive;
    const double p =
        agrees ? std::max(test.judgement.p.value_or(1), control.judgement.p.value_or(1)) : 1;
    const auto size = [](const Test& of) {
      return std::abs(of.judgement.delta.value_or(HUGE_VAL));
    };
    if (control.judgement.delta && (!agrees || size(control) < size(test))) {
      test = control;
      test.judgement.from_control = true;
    }
    test.judgement.p = p;
    test.judgement.controlled = true;
  }
  test.penalty = Penalty(scores.attempt);
  return test;
}

struct Correction {
  double p = 1;           // adjusted
  double error_rate = 0;  // that the test was held to
};

// Holm's method at one look, with that look's even share of kAlpha. What an earlier look `rejected`
// has left the family (Maurer and Bretz 2013).
std::vector<Correction> StepDown(std::span<const Test> tests,
                                 absl::FunctionRef<double(const Test&)> plain_p, double looks,
                                 std::vector<bool>& rejected) {
  const auto p_of = [&](const Test& test) { return test.penalty * plain_p(test); };
  std::vector<size_t> order(tests.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return std::pair(p_of(tests[i]), i); });

  std::vector<Correction> corrections(tests.size());
  auto remaining = static_cast<double>(std::ranges::count(rejected, false));
  double error_rate = 0;
  double highest = 0;
  for (const size_t i : order) {
    const double shares = looks * (remaining + (rejected[tests[i].member] ? 1 : 0));
    if (highest < kAlpha) error_rate = kAlpha / shares;
    highest = std::max(highest, std::min(1.0, shares * p_of(tests[i])));
    corrections[i] = {highest, error_rate / tests[i].penalty};
    if (rejected[tests[i].member]) continue;
    --remaining;
    rejected[tests[i].member] = highest < kAlpha;
  }
  return corrections;
}

Judgement Decide(const Test& test, Correction difference, Correction equivalence,
                 const VerdictRule& rule) {
  Judgement judgement = test.judgement;
  if (judgement.p) judgement.p_adjusted = difference.p;
  const bool differs = difference.p < kAlpha;
  if (differs)
    judgement.verdict = test.positive == rule.higher_is_better ? Verdict::kBetter : Verdict::kWorse;
  judgement.decisive = difference.p * static_cast<double>(rule.tables) < kAlpha;
  if (!judgement.unadjusted_interval) {
    if (equivalence.p < kAlpha) judgement.verdict = Verdict::kEquivalent;
    return judgement;
  }

  // The interval is that of the test for a difference, unless it would misstate the other's
  // outcome.
  const bool within_margin = test.p_equivalent < difference.error_rate;
  judgement.p_equivalent = equivalence.p;
  double error_rate = difference.error_rate;
  if (equivalence.p < kAlpha || (within_margin && !differs)) {
    error_rate = equivalence.error_rate;
  } else if (within_margin) {
    judgement.p_equivalent = test.p_equivalent * kAlpha / error_rate;
  }
  if (judgement.p_equivalent < kAlpha) judgement.verdict = Verdict::kEquivalent;
  judgement.confidence = 1 - error_rate;
  ConfidenceInterval& interval = judgement.interval.emplace(test.estimate.Interval(error_rate));
  if (judgement.open() && (interval.low > 0 || interval.high < 0)) {
    judgement.stretched = true;
    interval = {std::min(interval.low, 0.0), std::max(interval.high, 0.0)};
  }
  if (const std::optional<double> reach = rule.max_difference) {
    interval = interval.ClampedTo({-*reach, *reach});
    judgement.unadjusted_interval = judgement.unadjusted_interval->ClampedTo({-*reach, *reach});
  }
  return judgement;
}

int64_t CountLooks(const VerdictRule& rule) {
  return std::max<int64_t>(1, std::ssize(rule.rounds));
}

}  // namespace

std::vector<double> Comparison::Differences() const {
  std::vector<double> differences;
  differences.reserve(variant.size());
  for (size_t i = 0; i < variant.size(); ++i) {
    // What is left of terms that cancel is rounding, not a difference.
    const double difference = variant[i] - baseline[i];
    const bool cancels =
        std::abs(difference) < 1e-15 * (std::abs(variant[i]) + std::abs(baseline[i]));
    differences.push_back(cancels ? 0 : difference);
  }
  return differences;
}

Comparison Comparison::First(int64_t seeds) const {
  Comparison first = *this;
  for (std::vector<double>* side : {&first.variant, &first.baseline})
    side->resize(std::min(seeds, std::ssize(*side)));
  for (Comparison& inner : first.control) inner = inner.First(seeds);
  return first;
}

std::string_view VerdictName(Verdict verdict) {
  constexpr std::array<std::string_view, 4> kNames = {"better", "worse", "equivalent",
                                                      "inconclusive"};
  return kNames[static_cast<size_t>(verdict)];
}

std::vector<int64_t> RoundsUpTo(int64_t max_seeds) {
  std::vector<int64_t> rounds = {3, 4, 5, 6, 8, 10, 14};
  while (rounds.back() < max_seeds) rounds.push_back(2 * rounds[rounds.size() - 2]);
  std::erase_if(rounds, [max_seeds](int64_t seeds) { return seeds >= max_seeds; });
  rounds.push_back(max_seeds);
  return rounds;
}

void Family::Look(std::span<const Comparison> members, const VerdictRule& rule, int64_t seeds) {
  std::vector<Test> tests;
  for (size_t member = 0; member < members.size(); ++member) {
    if (std::ssize(members[member].variant) < seeds) continue;
    tests.emplace_back(TestMember(seeds > 0 ? members[member].First(seeds) : members[member], rule))
        .member = member;
  }
  const auto looks = static_cast<double>(CountLooks(rule));
  const std::vector<Correction> difference = StepDown(
      tests, [](const Test& test) { return test.judgement.p.value_or(1); }, looks, different_);
  const std::vector<Correction> equivalence =
      StepDown(tests, [](const Test& test) { return test.p_equivalent; }, looks, equivalent_);
  for (size_t i = 0; i < tests.size(); ++i) {
    judgements_[tests[i].member] = Decide(tests[i], difference[i], equivalence[i], rule);
  }
}

bool MayDiffer(const Comparison& scores, const VerdictRule& rule, int64_t members) {
  const Test test = TestSides(scores, rule);
  const double level = kAlpha / Penalty(scores.attempt) / static_cast<double>(CountLooks(rule));
  return test.judgement.p.value_or(1) < level &&
         test.p_equivalent * static_cast<double>(members) >= level;
}

bool StaysOpen(const Comparison& scores, const VerdictRule& rule) {
  const Test test = TestSides(scores, rule);
  const double level = kAlpha / static_cast<double>(CountLooks(rule));
  return test.judgement.evidence == Evidence::kTTest && test.judgement.p >= level &&
         test.p_equivalent >= level;
}

std::vector<Judgement> JudgeFamily(std::span<const Comparison> members, const VerdictRule& rule) {
  Family family(members.size());
  if (rule.rounds.empty()) family.Look(members, rule, 0);
  for (const int64_t seeds : rule.rounds) family.Look(members, rule, seeds);
  return family.judgements();
}

std::optional<int64_t> SeedsToSettle(const Judgement& seen, const VerdictRule& rule,
                                     int64_t members) {
  if (!seen.open() || seen.evidence != Evidence::kTTest) return std::nullopt;
  const int64_t tests = members * CountLooks(rule);
  const int64_t seeds =
      std::max(seen.seeds + 1, SeedsNeeded(*seen.delta, *seen.sd, rule.margin, tests));
  if (!rule.all_or_nothing || std::abs(*seen.delta) < rule.margin / 2) return seeds;
  // Even if all of one side's scores beat all of the other's, the exact p is 2 / (2n choose n).
  double p = 2;
  int64_t separated = 0;
  for (; p * static_cast<double>(tests) >= kAlpha; ++separated) {
    p *= static_cast<double>(separated + 1) / static_cast<double>(4 * separated + 2);
  }
  return std::max(seeds, separated);
}

int64_t SeedsNeeded(double delta, double sd, double margin, int64_t tests) {
  const double alpha = kAlpha / 2 / static_cast<double>(tests);
  const double size = std::abs(delta);
  const auto settles = [&](int64_t seeds) {
    const auto power = [&](double gap) { return TTestPower(gap / sd, seeds, alpha); };
    if (size >= margin / 2) return power(size) >= kPower;  // zero is further away than the margin
    return power(margin - size) + power(margin + size) - 1 >= kPower;
  };
  int64_t too_few = 1;
  int64_t enough = kMaxSeedsNeeded + 1;
  while (enough - too_few > 1) {
    // Most answers are small, so halve the ratio and not the gap.
    const auto middle = std::max(too_few + 1, static_cast<int64_t>(std::sqrt(too_few * enough)));
    (settles(middle) ? enough : too_few) = middle;
  }
  return enough;
}

}  // namespace ablate
