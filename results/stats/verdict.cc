#include "results/stats/verdict.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "results/stats/descriptive.h"

namespace ablate {
namespace {

constexpr double kPower = 0.8;
// A spread this far below the difference is rounding, as between 0.9 - 0.8 and 0.8 - 0.7.
constexpr double kRounding = 1e-9;

// One member before the correction.
struct Test {
  Judgement judgement;
  double p_equivalent = 1;
  bool positive = false;
};

Test TestSigns(std::span<const double> differences, Judgement judgement) {
  const int64_t positive = std::ranges::count_if(differences, [](double d) { return d > 0; });
  const int64_t negative = std::ranges::count_if(differences, [](double d) { return d < 0; });
  judgement.p = SignTest(positive, negative);
  return {.judgement = judgement, .positive = positive > negative};
}

Test TestMember(std::span<const double> differences, double margin) {
  Judgement judgement{.seeds = std::ssize(differences)};
  if (differences.empty()) return {judgement};
  const double delta = MeanOf(differences);
  if (!std::isfinite(delta)) {
    judgement.evidence = Evidence::kDiverged;
    return TestSigns(differences, judgement);
  }
  judgement.delta = delta;
  if (differences.size() == 1) {
    judgement.evidence = Evidence::kOneSeed;
    return {judgement};
  }
  const double sd = SampleSd(differences);
  judgement.sd = sd;
  if (delta != 0 && sd <= kRounding * std::abs(delta)) {
    judgement.evidence = Evidence::kConstant;
    return TestSigns(differences, judgement);
  }
  const TEstimate estimate = EstimateMean(differences);
  judgement.evidence = sd == 0 ? Evidence::kIdentical : Evidence::kTTest;
  judgement.interval = estimate.Interval95();
  judgement.p = estimate.PTwoSided();
  // Two one-sided tests, doubled so that passing puts the whole 95% interval inside the margin.
  const double p_outside = std::max(estimate.PAbove(-margin), estimate.PBelow(margin));
  return {judgement, sd == 0 ? 0 : std::min(1.0, 2 * p_outside), delta > 0};
}

}  // namespace

std::string_view VerdictName(Verdict verdict) {
  constexpr std::array<std::string_view, 4> kNames = {"better", "worse", "equivalent",
                                                      "inconclusive"};
  return kNames[static_cast<size_t>(verdict)];
}

std::vector<Judgement> JudgeFamily(std::span<const std::vector<double>> differences,
                                   const VerdictRule& rule) {
  std::vector<Test> tests;
  std::vector<double> p_different;
  std::vector<double> p_equivalent;
  for (const std::vector<double>& member : differences) {
    tests.push_back(TestMember(member, rule.margin));
    p_different.push_back(tests.back().judgement.p.value_or(1));
    p_equivalent.push_back(tests.back().p_equivalent);
  }
  p_different = HolmAdjust(p_different);
  p_equivalent = HolmAdjust(p_equivalent);

  std::vector<Judgement> judgements;
  for (size_t i = 0; i < tests.size(); ++i) {
    Judgement& judgement = judgements.emplace_back(tests[i].judgement);
    if (judgement.p) judgement.p_adjusted = p_different[i];
    if (p_equivalent[i] < kAlpha) {
      judgement.verdict = Verdict::kEquivalent;
    } else if (p_different[i] < kAlpha) {
      judgement.verdict =
          tests[i].positive == rule.higher_is_better ? Verdict::kBetter : Verdict::kWorse;
    }
  }
  return judgements;
}

int64_t SeedsNeeded(double delta, double sd, double margin, int64_t family_size) {
  const double alpha = kAlpha / 2 / static_cast<double>(family_size);
  const double size = std::abs(delta);
  const auto settles = [&](int64_t seeds) {
    const auto power = [&](double gap) { return TTestPower(gap / sd, seeds, alpha); };
    if (size >= margin / 2) return power(size) >= kPower;  // zero is further away than the margin
    return power(margin - size) + power(margin + size) - 1 >= kPower;
  };
  int64_t too_few = 1;
  int64_t enough = kMostSeedsWorthNaming + 1;
  while (enough - too_few > 1) {
    // Most answers are small, so halve the ratio and not the gap.
    const auto middle = std::max(too_few + 1, static_cast<int64_t>(std::sqrt(too_few * enough)));
    (settles(middle) ? enough : too_few) = middle;
  }
  return enough;
}

}  // namespace ablate
