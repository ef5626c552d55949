// Worth, trends across sizes, and the notes on the length of training.

#include <gtest/gtest.h>

#include <cmath>
#include <cstdio>
#include <optional>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "results/report/publish.h"
#include "results/stats/scaling_curve.h"
#include "tests/results/fake_study.h"
#include "tests/results/support.h"

namespace ablate {
namespace {

double Law(double compute) { return 1.5 + 2 * std::pow(compute, -0.25); }

struct Design {
  std::vector<double> computes;
  int seeds;
  double of_seed, of_run;  // deviations: shared by a seed's runs, and each run's own
  size_t beside;
  double worth;
};

SpendingBySeed Runs(const Design& design, double compute, double worth, Random trial, int row) {
  SpendingBySeed runs;
  for (int seed = 1; seed <= design.seeds; ++seed) {
    runs[seed] = {compute, Law(worth * compute) + design.of_seed * trial.Fork(seed).Normal() +
                               design.of_run * trial.Fork(seed).Fork(row).Normal()};
  }
  return runs;
}

// Prints the rates that docs/scale.md gives.
TEST(Worth, ItsIntervalCoversAKnownMultiplier) {
  constexpr int kTrials = 1000;
  const std::vector<double> ladder = {1, 4, 10, 40};
  const std::vector<double> along = {2, 3, 4, 5, 6, 7, 8, 9, 10};
  for (const Design& design : std::vector<Design>{{ladder, 3, 0.005, 0.005, 1, 1.25},
                                                  {ladder, 8, 0.01, 0.01, 3, 1.5},
                                                  {{1, 6, 36}, 5, 0, 0.01, 0, 0.7},
                                                  {{1, 6, 36}, 4, 0.02, 0.01, 2, 1},
                                                  {along, 5, 0.01, 0.003, 8, 1.25}}) {
    int covered = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      std::vector<SpendingBySeed> points;
      points.reserve(design.computes.size());
      for (const double compute : design.computes) {
        points.push_back(Runs(design, compute, 1, Random(trial), std::ssize(points)));
      }
      const SpendingBySeed variant =
          Runs(design, design.computes[design.beside], design.worth, Random(trial), 99);
      const auto [low, high] =
          ScalingCurve::Fit(points).value().LogWorth(design.beside, variant).value().Interval95();
      covered += low <= std::log(design.worth) && std::log(design.worth) <= high ? 1 : 0;
    }
    std::printf("%zu points, %d seeds: %d of %d covered\n", design.computes.size(), design.seeds,
                covered, kTrials);
    EXPECT_NEAR(covered, 0.95 * kTrials, 21) << "three standard errors";
  }
}

std::string Refusal(const std::vector<double>& losses, double variant = 2.5) {
  std::vector<SpendingBySeed> points;
  for (double compute = 1; const double loss : losses) {
    points.push_back({{1, {compute, loss - 1e-3}}, {2, {compute, loss + 1e-3}}});
    compute *= 4;
  }
  const absl::StatusOr<ScalingCurve> curve = ScalingCurve::Fit(points);
  if (!curve.ok()) return std::string(curve.status().message());
  return std::string(curve->LogWorth(1, {{1, {4, variant}}, {2, {4, variant}}}).status().message());
}

TEST(Worth, IsRefusedWhereTheCurveCannotSupportIt) {
  EXPECT_EQ(Refusal({3, 2.6, 2.3}), "");
  EXPECT_TRUE(Holds(Refusal({3, 2.6}), "fewer than three"));
  EXPECT_TRUE(Holds(Refusal({2.5, 2.6, 2.7}), "does not clearly improve"));
  EXPECT_TRUE(Holds(Refusal({3, 2.99, 2.3, 2.29, 2.28}), "no power law"));
  EXPECT_TRUE(Holds(Refusal({3, 2.6, 2.3}, 2), "too far beyond"));
  EXPECT_TRUE(Holds(Refusal({3, 2.6, 2.3}, 4), "too far before"));
}

std::vector<double> Around(double score) { return {score * (1 - 1e-4), score, score * 1.00011}; }

// "good" trains as the baseline would with 1.5 times the compute, at 1.2 times the time.
Report Ladder(std::optional<double> floor = std::nullopt) {
  FakeStudy study(ScratchPath("ladder"));
  PlanTask& task = study.AddTask("text");
  task.training_tokens = 100'000;
  task.floor = floor;
  for (const double compute : {1, 6, 36}) {
    study.plan.sizes.push_back(study.size = absl::StrCat("c", compute));
    const auto add = [&](const char* name, const std::vector<double>& scores, double flops,
                         double ms) {
      PlanRow& cell = study.AddRow(name, scores, ms * compute);
      cell.flops_per_step = flops * compute;
      cell.tokens_per_step = 100 * compute;
    };
    add("base", std::vector(3, Law(compute)), 1e6, 1);
    add("good", Around(Law(1.5 * compute)), 1e6, 1.2);
    add("dear", Around(Law(1.5 * compute)), 2e6, 2);
    add("early", Around(Law(compute) + 0.05 * std::log(compute / 6)), 1e6, 1);
  }
  return study.Load();
}

TEST(Worth, CountsAVariantsOwnCostInFlopsAndInTime) {
  const Report report = Ladder();
  for (const ReportTable& table : report.tables) {
    EXPECT_FALSE(table.rows[0].worth.has_value());
    EXPECT_NEAR(table.rows[1].worth.value().value, 1.5, 0.005);
    EXPECT_NEAR(table.rows[1].worth_in_time.value().value, 1.25, 0.005);
    EXPECT_NEAR(table.rows[2].worth.value().value, 0.75, 0.005);
  }
  const Json row = (*Json::Parse(RenderReport(report, "json").value()).value()["rows"].array())[1];
  EXPECT_NEAR(*row["worth"]["value"].number(), 1.5, 0.005);
  EXPECT_EQ(row["worth"]["ci"].array()->size(), 2);
  EXPECT_TRUE(Holds(RenderReport(report, "md").value(), "| good | 1.50× ["));
  EXPECT_TRUE(Holds(RenderReport(report, "html").value(), "Gain against compute on text"));
}

TEST(Worth, InTokensLeavesAVariantsOwnCostOut) {
  const Report report = Ladder();
  for (const ReportTable& table : report.tables) {
    for (const int row : {1, 2}) {  // "dear" learns as "good" does, at twice the FLOPs
      const Worth worth = table.rows[row].worth_in_tokens.value();
      EXPECT_NEAR(worth.value, 1.5, 0.01);
      EXPECT_LT(worth.interval.low, worth.value);
      EXPECT_GT(worth.interval.high, worth.value);
    }
  }
  const Json row = (*Json::Parse(RenderReport(report, "json").value()).value()["rows"].array())[2];
  EXPECT_NEAR(*row["worth_in_tokens"]["value"].number(), 1.5, 0.01);
  EXPECT_TRUE(Holds(RenderReport(report, "md").value(), "| in FLOPs | in tokens | in time |"));
}

TEST(Worth, SaysWhenTheFloorLeavesTooFewSizes) {
  const Report report = Ladder(/*floor=*/Law(3));
  EXPECT_TRUE(Holds(report.tables[0].rows[1].why_no_worth, "no score above the floor"));
  EXPECT_FALSE(report.tables[2].rows[1].worth.has_value());
  EXPECT_TRUE(Holds(RenderReport(report, "md").value(), "above the floor at under three sizes"));
}

TEST(Sizes, AGainFadesOrReverses) {
  std::map<std::string, std::string_view> trends;
  for (const Report report = Ladder(); const SizeTrend& trend : report.size_trends) {
    trends[trend.variant] = trend.Name();
  }
  EXPECT_EQ(trends["good"], "fades");
  EXPECT_EQ(trends["early"], "reverses");
}

TEST(TrainingLength, TooLittleTextOrRepeatedTextIsNoted) {
  const Report report = Ladder();
  EXPECT_EQ(report.tables[0].notes.size(), 1);
  EXPECT_TRUE(Holds(report.tables[0].notes.at(0).text, "0.56 tokens a parameter"));
  EXPECT_EQ(report.tables[2].notes.size(), 1);
  EXPECT_TRUE(Holds(report.tables[2].notes.at(0).text, "about 21.6 times"));
}

// One task of the user's own trainer, whose rows have these curves.
Report WithCurves(const std::vector<double (*)(double step)>& curves) {
  Report report = {.baseline = "0"};
  ReportTable& table = report.tables.emplace_back();
  table.task = {.name = "own", .metric = "loss", .trainer = {}};
  for (const auto& curve : curves) {
    ReportRow row = {.variant = absl::StrCat(table.rows.size()),
                     .is_baseline = table.rows.empty(),
                     .status = RowStatus::kOk};
    for (int64_t seed = 1; seed <= 4; ++seed) {
      RunResult run = {
          .seed = seed, .status = RowStatus::kOk, .seconds = row.is_baseline ? 5. : 10};
      Random random = Random(seed).Fork(row.variant);
      for (int64_t step = 10; step <= 1000; step += 10) {
        run.curve.push_back(
            {.step = step, .validation_loss = curve(step) + 1e-4 * random.Normal()});
      }
      run.score = run.curve.back().validation_loss;
      row.runs.push_back(run);
    }
    table.rows.push_back(row);
  }
  Analyse(report);
  return report;
}

TEST(Worth, FollowsTheCurvesOfTheUsersOwnTrainer) {
  const Report report = WithCurves({Law, [](double step) { return Law(1.3 * step); }});
  EXPECT_EQ(report.tables[0].worth_unit, "steps");
  EXPECT_FALSE(report.tables[0].rows[1].worth_in_tokens.has_value());
  EXPECT_NEAR(report.tables[0].rows[1].worth.value().value, 1.3, 0.01);
  EXPECT_NEAR(report.tables[0].rows[1].worth_in_time.value().value, 0.65, 0.01);
}

TEST(TrainingLength, AClosingGapIsNoted) {
  const Report report = WithCurves({Law, [](double step) { return Law(step) - 0.05; },
                                    [](double step) { return Law(step) - 50 / (step + 100); }});
  EXPECT_TRUE(report.tables[0].rows[1].notes.empty());
  EXPECT_TRUE(Holds(report.tables[0].rows[2].notes.at(0).text, "still closing"));
}

TEST(Worth, SaysWhyADecayingRateGivesNone) {
  FakeStudy study(ScratchPath("single"));
  study.AddTask("text");
  study.AddRow("base", {2, 2.01, 2.02});
  study.AddRow("good", {1.9, 1.92, 1.91});
  const ReportRow row = study.Load().tables[0].rows[1];
  EXPECT_FALSE(row.worth.has_value());
  EXPECT_TRUE(Holds(row.why_no_worth, "list three `sizes`"));
}

}  // namespace
}  // namespace ablate
