// Reference values are from SciPy 1.18.1, by the call named beside each.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "base/random.h"
#include "results/analysis/costs.h"
#include "results/stats/descriptive.h"
#include "results/stats/design.h"
#include "results/stats/inference.h"
#include "results/stats/verdict.h"

namespace ablate {
namespace {

using Values = std::vector<double>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

TEST(Inference, OneSampleMatchesSciPy) {  // ttest_1samp
  const TEstimate estimate = EstimateMean(Values{0.12, 0.31, -0.05, 0.22, 0.18});
  EXPECT_NEAR(estimate.PTwoSided(), 0.06018506171840591, 1e-13);
  EXPECT_NEAR(estimate.PBelow(0.4), 0.00765364885788518, 1e-13);
  EXPECT_NEAR(estimate.Interval95().low, -0.010725470772673162, 1e-13);
  EXPECT_NEAR(estimate.Interval95().high, 0.32272547077267316, 1e-13);
}

TEST(Inference, WelchMatchesSciPy) {  // ttest_ind(equal_var=False)
  const TEstimate estimate =
      EstimateWelch(Values{10.1, 9.8, 10.4, 10.0, 9.7}, Values{11.5, 10.2, 12.9, 10.8, 11.1, 12.0});
  EXPECT_NEAR(estimate.degrees, 5.973573024304314, 1e-12);
  EXPECT_NEAR(estimate.PTwoSided(), 0.013161690683145695, 1e-13);
  EXPECT_NEAR(estimate.Interval95().high, 2.4125110150950078, 1e-12);
}

TEST(Inference, TrimmedMeanMatchesSciPy) {  // ttest_ind(x, zeros, equal_var=False, trim=0.2)
  const TEstimate estimate =
      EstimateTrimmedMean(Values{0.1, 0.14, 0.9, 0.12, 0.16, -0.4, 0.13, 0.2, 0.11, 0.15});
  EXPECT_NEAR(estimate.PTwoSided(), 9.317468669976385e-05, 1e-15);
  EXPECT_NEAR(estimate.Interval95().low, 0.10440395633515161, 1e-13);
}

TEST(Inference, SignTestMatchesSciPy) {  // binomtest
  EXPECT_NEAR(SignTest(9, 1), 0.021484375, 1e-14);
  EXPECT_NEAR(SignTest(0, 3), 0.25, 1e-14);
  EXPECT_NEAR(SignTest(2, 5), 0.453125, 1e-14);
  EXPECT_EQ(SignTest(0, 0), 1);
}

TEST(Inference, PowerAndSeedsMatchSciPy) {  // nct.sf(t.isf(alpha, n - 1), n - 1, effect * n**0.5)
  EXPECT_NEAR(TTestPower(1, 10, 0.025), 0.8030962086904041, 1e-9);
  EXPECT_NEAR(TTestPower(25, 3, 0.025 / 60), 0.7904268925844157, 1e-9);
  EXPECT_EQ(SeedsNeeded(-0.5, 1, 0, 1), 34);
  EXPECT_EQ(SeedsNeeded(2, 1, 0, 60), 10);
  EXPECT_EQ(SeedsNeeded(0.3, 1, 0.1, 7), 143);
  EXPECT_EQ(SeedsNeeded(0.1, 1, 1, 1), 14);  // to show equivalence
  EXPECT_EQ(SeedsNeeded(0, 1, 0, 1), kMaxSeedsNeeded + 1);
}

TEST(Inference, HolmStepsDownAndStaysMonotone) {
  EXPECT_EQ(HolmAdjust(Values{0.125, 0.03125, 0.75, 0.140625}),
            (Values{0.375, 0.125, 0.75, 0.375}));
}

TEST(Descriptive, RanksAndCorrelation) {
  EXPECT_EQ(RanksOf(Values{5, 1, 5, kInfinity}), (Values{2.5, 1, 2.5, 4}));
  EXPECT_NEAR(RankCorrelation(Values{1, 2, 2, 4, 5, 7}, Values{3, 1, 4, 4, 9, 8}).value_or(0),
              0.8088235294117647, 1e-14);  // spearmanr
  EXPECT_FALSE(RankCorrelation(Values{1, 2, 3}, Values{1, 1, 1}));
}

TEST(Costs, APlaceOnTheFrontMustExceedTheNoiseOfTiming) {
  const auto front = [](double noise) {
    std::vector<TEstimate> times;
    for (const double time : {1, 2, 2, 3, 1, 4}) times.push_back({time, noise, 6});
    return ParetoFront(times, Values{5, 3, 4, 3, 5, 1});
  };
  EXPECT_EQ(front(0.01), (std::vector<bool>{true, true, false, false, true, true}));
  EXPECT_EQ(front(1), (std::vector<bool>{false, false, false, false, false, true}));
}

TEST(Costs, AStepTimeIsFlaggedOnlyBeyondItsNoise) {
  const auto timed = [](const Values& repetitions) {
    ReportRow row;
    row.steps = 100;
    row.step_ms = repetitions[0];
    row.step_ms_repetitions = repetitions;
    return row;
  };
  const ReportRow baseline = timed({10, 10.1, 9.9, 10.05, 9.95});
  EXPECT_TRUE(FlagCosts(baseline, timed({11, 11.1, 10.9, 11.05, 10.95})).time);
  EXPECT_FALSE(FlagCosts(baseline, timed({11, 14, 9, 12.5, 10})).time);
}

std::vector<Judgement> JudgeDifferences(const std::vector<Values>& family,
                                        const VerdictRule& rule) {
  std::vector<Comparison> members;
  members.reserve(family.size());
  for (const Values& differences : family)
    members.push_back({differences, Values(differences.size())});
  return JudgeFamily(members, rule);
}

Judgement JudgeAlone(const Values& differences, bool higher_is_better = false) {
  return JudgeDifferences({differences}, {higher_is_better, 0.01}).front();
}

// The share of all ways to deal out the pooled values in which the sides' ranks differ as much.
double RankSumByEnumeration(const Values& a, const Values& b) {
  Values pooled = a;
  pooled.insert(pooled.end(), b.begin(), b.end());
  const auto imbalance = [&](unsigned in_a) {
    int wins = 0;
    for (size_t i = 0; i < pooled.size(); ++i) {
      for (size_t j = 0; j < pooled.size(); ++j) {
        if ((in_a >> i & 1) == 1 && (in_a >> j & 1) == 0)
          wins += (pooled[i] > pooled[j] ? 1 : 0) - (pooled[i] < pooled[j] ? 1 : 0);
      }
    }
    return std::abs(wins);
  };
  double deals = 0;
  double as_uneven = 0;
  for (unsigned in_a = 0; in_a < 1U << pooled.size(); ++in_a) {
    if (std::popcount(in_a) != std::ssize(a)) continue;
    ++deals;
    as_uneven += imbalance(in_a) >= imbalance((1U << a.size()) - 1) ? 1 : 0;
  }
  return as_uneven / deals;
}

TEST(Inference, RankSumTestIsExactWithTies) {
  Random random(3);
  for (int trial = 0; trial < 40; ++trial) {
    Values a(2 + trial % 5);
    Values b(a.size());
    for (double& value : a) value = static_cast<double>(random.Below(3 + trial));
    for (double& value : b) value = static_cast<double>(random.Below(3 + trial) + trial % 3);
    EXPECT_NEAR(RankSumTest(a, b), RankSumByEnumeration(a, b), 1e-12) << trial;
  }
}

TEST(Design, BothKindsCallOverlappingPartsAnUnhelpfulInteraction) {
  const std::map<std::string, double> losses = {{"base", 2}, {"a", 1.9}, {"b", 1.8}, {"a+b", 1.75}};
  const auto effects = [&](DesignKind kind) {
    Values sums;
    for (const Contrast& effect : StudyDesign{kind, {"a", "b"}}.Effects("base")) {
      double& sum = sums.emplace_back();
      for (const auto& [row, weight] : effect.weights) sum += weight * losses.at(row);
    }
    return sums;
  };
  const auto near = testing::DoubleNear(1e-12);
  EXPECT_THAT(effects(DesignKind::kLeaveOneOut),
              testing::Pointwise(near, Values{-0.05, -0.15, 0.05}));
  EXPECT_THAT(effects(DesignKind::kFactorial),
              testing::Pointwise(near, Values{-0.075, -0.175, 0.05}));
}

TEST(Verdicts, AllOrNothingScoresNeedMoreThanThreeLuckySeeds) {
  const VerdictRule rule = {.higher_is_better = true,
                            .margin = 0.01,
                            .all_or_nothing = true,
                            .solved_at = 0.99,
                            .max_difference = 1};
  const auto judge = [&](const Values& variant, const Values& baseline) {
    return JudgeFamily(std::vector<Comparison>{{variant, baseline}}, rule)[0];
  };
  const Judgement lucky = judge({1, 1, 1}, {0.26, 0.25, 0.27});
  EXPECT_EQ(lucky.verdict, Verdict::kInconclusive);
  EXPECT_EQ(lucky.interval.value_or(ConfidenceInterval{1, 1}).low, 0);
  EXPECT_EQ(judge({1, 1, 1, 1}, {0.26, 0.25, 0.27, 0.24}).verdict, Verdict::kBetter);
  EXPECT_EQ(judge({1, 0.999, 1}, {1, 1, 0.999}).verdict, Verdict::kEquivalent);
  EXPECT_EQ(judge({1, 0.2, 1}, {0.2, 1, 0.3}).interval.value_or(ConfidenceInterval()).high, 1);
}

TEST(Verdicts, CanAlwaysBeReadOffTheirIntervals) {
  std::map<Verdict, int> seen;
  for (int table = 0; table < 300; ++table) {
    Random random = Random(5).Fork(table);
    std::vector<Values> family(8, Values(3 + table % 8));
    for (Values& differences : family) {
      const double effect = 2 * random.Normal();
      const double sd = std::exp(random.Normal() - 1);
      for (double& difference : differences) difference = effect + sd * random.Normal();
    }
    const VerdictRule rule = {
        .margin = 1, .rounds = table % 2 == 0 ? RoundsUpTo(3 + table % 8) : std::vector<int64_t>()};
    for (const Judgement& row : JudgeDifferences(family, rule)) {
      const auto [low, high] = row.interval.value_or(ConfidenceInterval());
      const Verdict shown = low > -1 && high < 1 ? Verdict::kEquivalent
                            : high < 0           ? Verdict::kBetter
                            : low > 0            ? Verdict::kWorse
                                                 : Verdict::kInconclusive;
      EXPECT_EQ(row.verdict, shown) << table << ": " << low << " to " << high;
      ++seen[shown];
    }
  }
  EXPECT_EQ(seen.size(), 4);
}

TEST(Verdicts, AllFourAndBothDirections) {
  EXPECT_EQ(JudgeAlone({-0.10, -0.11, -0.12}).verdict, Verdict::kBetter);
  EXPECT_EQ(JudgeAlone({-0.10, -0.11, -0.12}, true).verdict, Verdict::kWorse);
  EXPECT_EQ(JudgeAlone({0.001, -0.001, 0.002}).verdict, Verdict::kEquivalent);
  EXPECT_EQ(JudgeAlone({0.0010, 0.0011, 0.0012}).verdict, Verdict::kEquivalent);  // real but tiny
  EXPECT_EQ(JudgeAlone({0.05, -0.04, -0.01}).verdict, Verdict::kInconclusive);
}

TEST(Verdicts, MembersWithoutResultsStillCount) {
  std::vector<Values> family(20);
  family[0] = {-0.10, -0.12, -0.14};
  EXPECT_EQ(JudgeAlone(family[0]).verdict, Verdict::kBetter);
  EXPECT_EQ(JudgeDifferences(family, {false, 0.01})[0].verdict, Verdict::kInconclusive);
}

TEST(Verdicts, DegenerateSamplesAreHonest) {
  const Judgement one = JudgeAlone({-5});
  EXPECT_EQ(one.verdict, Verdict::kInconclusive);
  EXPECT_FALSE(one.interval || one.p);

  const Judgement constant = JudgeAlone({0.8 - 0.9, 0.7 - 0.8, 0.6 - 0.7});
  EXPECT_EQ(constant.verdict, Verdict::kInconclusive);
  EXPECT_EQ(constant.p, 0.25);
  EXPECT_FALSE(constant.interval);

  const Judgement tie = JudgeAlone({0, 0, 0});
  EXPECT_EQ(tie.verdict, Verdict::kEquivalent);
  EXPECT_EQ(tie.p, 1);

  const Judgement diverged = JudgeAlone({-1, -1.01, kInfinity});
  EXPECT_EQ(diverged.verdict, Verdict::kInconclusive);
  EXPECT_FALSE(diverged.delta);
  EXPECT_EQ(JudgeAlone(Values(8, kInfinity)).verdict, Verdict::kWorse);
  EXPECT_EQ(JudgeAlone(Values(8, std::nan(""))).verdict, Verdict::kInconclusive);
}

// One table: every score has its seed's luck and its own noise, and the baseline's noise is in
// every difference. With equal noise the differences have sd 1. Only the first variant has
// `effect`.
std::vector<Judgement> SimulateTable(Random random, int seeds, int variants, bool unequal,
                                     double effect) {
  Values baseline(seeds);
  for (double& noise : baseline) noise = random.Normal() * (unequal ? 0.1 : std::sqrt(0.5));
  std::vector<Values> differences(variants);
  for (int variant = 0; variant < variants; ++variant) {
    const double sd = unequal ? std::pow(10, 3 * random.Uniform() - 1) : std::sqrt(0.5);
    for (const double base : baseline) {
      differences[variant].push_back((variant == 0 ? effect : 0) + sd * random.Normal() - base);
    }
  }
  return JudgeDifferences(differences, {.higher_is_better = true});
}

TEST(Simulation, NullTablesHoldTheErrorRateAndIntervalsCover) {
  const char* setting = std::getenv("SIMULATED_TABLES");
  const int tables = setting != nullptr ? std::stoi(setting) : 2000;
  const double error = std::sqrt(0.05 * 0.95 / tables);
  for (const int seeds : {3, 5, 10}) {
    for (const bool unequal : {false, true}) {
      double false_tables = 0;
      double covered = 0;
      for (int table = 0; table < tables; ++table) {
        bool any = false;
        for (const Judgement& row :
             SimulateTable(Random(seeds).Fork(table), seeds, 60, unequal, 0)) {
          any |= row.verdict == Verdict::kBetter || row.verdict == Verdict::kWorse;
          covered += row.unadjusted_interval && row.unadjusted_interval->low <= 0 &&
                             row.unadjusted_interval->high >= 0
                         ? 1
                         : 0;
        }
        false_tables += any ? 1 : 0;
      }
      std::printf("%2d seeds, %s variances: false in %.2f%% of tables, coverage %.2f%%\n", seeds,
                  unequal ? "unequal" : "equal", 100 * false_tables / tables,
                  100 * covered / tables / 60);
      EXPECT_LT(false_tables / tables, 0.05 + 2.5 * error);
      EXPECT_NEAR(covered / tables / 60, 0.95, error);
    }
  }
}

TEST(Simulation, PowerIsWhatTheSeedCountsAssume) {
  constexpr int kTables = 500;
  for (const int variants : {1, 7, 60}) {
    for (const int seeds : {3, 5, 10}) {
      std::printf("%2d variants, %2d seeds; power at 1, 2, 4 and 8 sd:", variants, seeds);
      for (const double effect : {1, 2, 4, 8}) {
        double found = 0;
        for (int table = 0; table < kTables; ++table) {
          const Random random = Random(variants).Fork(seeds).Fork(table);
          const Verdict verdict = SimulateTable(random, seeds, variants, false, effect)[0].verdict;
          found += verdict == Verdict::kBetter ? 1 : 0;
        }
        std::printf(" %.0f%%", 100 * found / kTables);
        EXPECT_NEAR(found / kTables, TTestPower(effect, seeds, kAlpha / 2 / variants),
                    3 * std::sqrt(0.25 / kTables));
      }
      std::printf("\n");
    }
  }
}

}  // namespace
}  // namespace ablate
